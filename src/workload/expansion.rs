//! The kubelet's `$(NAME)` references, in a variable's value and in a command line.

use std::borrow::Cow;

use crate::model::budget;
use crate::shell::MAX_ARGUMENT_BYTES;
pub use crate::shell::UNKNOWN;

/// [`UNKNOWN`] as a string.
pub const UNKNOWN_TEXT: &str = "\u{fffc}";

/// A text with its references replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expanded<'a>(Cow<'a, str>);

impl<'a> Expanded<'a> {
    pub const UNKNOWN: Self = Self(Cow::Borrowed(UNKNOWN_TEXT));

    pub fn literal(text: impl Into<Cow<'a, str>>) -> Self {
        Self(text.into())
    }

    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        (!self.0.contains(UNKNOWN)).then_some(&self.0)
    }

    /// The text, with [`UNKNOWN`] for each part that is not known.
    pub fn with_gaps(&self) -> &str {
        &self.0
    }
}

enum Piece<'a> {
    Literal(&'a str),
    Reference(&'a str),
}

/// Splits `text` into literals and references. `$$` is one `$`, and a `$(` that is never closed is literal.
fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    // Once no `)` is left, this flag keeps each later `$(` from searching the rest of the text again.
    let mut has_closing_bracket = true;
    std::iter::from_fn(move || {
        if let Some(rest) = text.strip_prefix("$$") {
            text = rest;
            return Some(Piece::Literal("$"));
        }
        if has_closing_bracket && let Some(inside) = text.strip_prefix("$(") {
            if let Some((name, rest)) = inside.split_once(')') {
                text = rest;
                return Some(Piece::Reference(name));
            }
            has_closing_bracket = false;
        }
        let first = text.chars().next()?.len_utf8();
        let length = text[first..].find('$').map_or(text.len(), |offset| first + offset);
        let (literal, rest) = text.split_at(length);
        text = rest;
        Some(Piece::Literal(literal))
    })
}

/// The names that `text` refers to.
pub fn references(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Reference(name) => Some(name),
        Piece::Literal(_) => None,
    })
}

/// Replaces each reference to a name that `value_of` has, and leaves the others as they are written.
///
/// Variables that refer to each other can grow exponentially, so each substituted value is charged to the review's
/// budget. A value becomes unknown if the budget is spent or the text would be too long for Linux. Callers should
/// expand a whole container within one [`budget::for_one_review`].
pub fn expand<'a, 'v>(text: &'a str, value_of: impl Fn(&str) -> Option<&'v str>) -> Expanded<'a> {
    if !text.contains('$') {
        return Expanded::literal(text);
    }
    let mut expanded = String::new();
    for piece in pieces(text) {
        match piece {
            Piece::Literal(literal) => expanded.push_str(literal),
            Piece::Reference(name) => match value_of(name) {
                Some(value) if can_append(&expanded, value) => expanded.push_str(value),
                Some(_) => expanded.push(UNKNOWN),
                None => expanded.extend(["$(", name, ")"]),
            },
        }
    }
    Expanded::literal(expanded)
}

fn can_append(text: &str, value: &str) -> bool {
    text.len() + value.len() <= MAX_ARGUMENT_BYTES && budget::spend_bytes(value.len())
}
