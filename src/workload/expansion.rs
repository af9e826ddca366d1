//! The kubelet's `$(NAME)` references, in a variable's value and in a command line.

use std::borrow::Cow;

pub use crate::shell::UNKNOWN;

const UNKNOWN_TEXT: &str = "\u{fffc}";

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

/// `$$` is one `$`, and a `$(` that is never closed is literal.
fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut can_close = true;
    std::iter::from_fn(move || {
        let closed = text.strip_prefix("$(").filter(|_| can_close).and_then(|rest| {
            let closed = rest.split_once(')');
            can_close = closed.is_some();
            closed
        });
        let (piece, rest) = match closed {
            Some((name, rest)) => (Piece::Reference(name), rest),
            None if text.starts_with("$$") => (Piece::Literal("$"), &text[2..]),
            None => {
                let next = text.char_indices().skip(1).find(|(_, character)| *character == '$');
                let (literal, rest) = text.split_at(next.map_or(text.len(), |(at, _)| at));
                (Piece::Literal(Some(literal).filter(|literal| !literal.is_empty())?), rest)
            }
        };
        text = rest;
        Some(piece)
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
/// Variables that repeat each other grow exponentially, so a value that is longer than what is left of `room` is
/// unknown.
pub fn expand<'a, 'v>(text: &'a str, room: &mut usize, value_of: impl Fn(&str) -> Option<&'v str>) -> Expanded<'a> {
    if !text.contains('$') {
        return Expanded::literal(text);
    }
    let mut expanded = String::new();
    for piece in pieces(text) {
        match piece {
            Piece::Literal(literal) => expanded.push_str(literal),
            Piece::Reference(name) => match value_of(name) {
                Some(value) if value.len() <= *room => {
                    *room -= value.len();
                    expanded.push_str(value);
                }
                Some(_) => expanded.push(UNKNOWN),
                None => expanded.extend(["$(", name, ")"]),
            },
        }
    }
    Expanded::literal(expanded)
}
