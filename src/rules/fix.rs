//! Hints that a program can follow.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

use crate::model::view::path::{Step, schema_of};
use crate::model::view::schema::Schema;
use crate::model::wording::{closest, did_you_mean, pick_one, quoted, suggest};
use crate::model::{Field, Format, document};
use crate::yaml::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub safety: Safety,
    pub edit: Edit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// What the user meant is certain, and whatever patches or selects the object still does the same.
    Safe,
    /// It is a guess, such as a near miss, or it may change what an overlay deploys.
    Unsafe,
}

/// What to do to the field of a finding.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// The field may be missing, and so may the objects on the way to it.
    Set(Value),
    /// Makes a string of the value as it is written, so that `1.10` does not become `"1.1"`.
    Quote,
    /// Gives the field another key.
    Rename(String),
    Remove,
    /// Moves the field into another object, reached by going `up` from the one that holds it and then `down`.
    Move {
        up: usize,
        down: Vec<Step>,
    },
    /// Replaces a part of a string.
    SetPart(Span, String),
    /// Puts quotes around a part of a string.
    QuotePart(Span),
}

impl Edit {
    pub fn set(value: impl Into<Value>) -> Self {
        Self::Set(value.into())
    }

    pub fn rename(key: impl Into<String>) -> Self {
        Self::Rename(key.into())
    }

    /// Whether this edit would put a scalar where a missing object belongs. A finding on a field of a missing object
    /// has the path of that object, so the path does not lead to the field.
    pub(super) fn misses_its_field(&self, node: document::Node<'_>, root: &'static Schema) -> bool {
        let sets_scalar = matches!(self, Self::Set(value) if !value.is_object() && !value.is_array());
        sets_scalar && node.is_missing() && matches!(schema_of(node, root), Schema::Object(_) | Schema::Map(_))
    }

    /// Whether this edit may change what a key or an index refers to, which would affect a patch that names one.
    fn changes_paths(&self) -> bool {
        match self {
            Self::Rename(_) | Self::Remove | Self::Move { .. } | Self::Set(Value::Array(_)) => true,
            Self::Set(_) | Self::Quote | Self::SetPart(..) | Self::QuotePart(_) => false,
        }
    }

    /// Replaces `old` in the string `field`, if it is there just once.
    pub fn substitute<'a>(field: impl Field<'a>, old: &str, new: &str) -> Option<Self> {
        let document::Value::String(text) = field.node().value() else { return None };
        let start = text.find(old)?;
        if old.is_empty() || text.rfind(old) != Some(start) {
            return None;
        }
        Some(Self::SetPart(Span { start, end: start + old.len() }, new.to_owned()))
    }
}

/// What a finding advises: any text, or a text [with its fix](Fixable).
pub trait Hint {
    fn wording(&self) -> &dyn Display;

    fn attached_fix(&self) -> Option<&Fix> {
        None
    }
}

impl<T: Display> Hint for T {
    fn wording(&self) -> &dyn Display {
        self
    }
}

#[derive(Clone)]
pub struct Advice {
    text: String,
    fix: Option<Fix>,
}

impl Hint for Advice {
    fn wording(&self) -> &dyn Display {
        &self.text
    }

    fn attached_fix(&self) -> Option<&Fix> {
        self.fix.as_ref()
    }
}

/// Gives a hint the edit that does what it says, if there is one.
pub trait Fixable: Display + Sized {
    /// Attaches `edit` to the hint. An edit that changes the paths of fields is unsafe, whatever `safety` says.
    fn fix_as(self, safety: Safety, edit: impl Into<Option<Edit>>) -> Advice {
        let mut fix = None;
        if let Some(edit) = edit.into() {
            let safety = if edit.changes_paths() { Safety::Unsafe } else { safety };
            fix = Some(Fix { safety, edit });
        }
        Advice { text: self.to_string(), fix }
    }

    fn safe_fix(self, edit: impl Into<Option<Edit>>) -> Advice {
        self.fix_as(Safety::Safe, edit)
    }

    fn unsafe_fix(self, edit: impl Into<Option<Edit>>) -> Advice {
        self.fix_as(Safety::Unsafe, edit)
    }

    /// Advice without an edit, for where other branches return advice with one.
    fn no_fix(self) -> Advice {
        self.unsafe_fix(None)
    }
}

impl<T: Display> Fixable for T {}

/// Tells the user to write `value` as the field's whole value.
pub fn write_value(safety: Safety, value: &str) -> Advice {
    format!("write {}", quoted(value)).fix_as(safety, Edit::set(value))
}

/// Offers `near` as the field's value if there is one, or else gives the `advice`.
pub fn suggest_value(near: Option<&str>, advice: impl Display) -> Advice {
    suggest(near, advice).unsafe_fix(near.map(Edit::set))
}

/// Offers `near` as the field's key if there is one, or else gives the `advice`.
pub fn suggest_key(near: Option<&str>, advice: impl Display) -> Advice {
    suggest(near, advice).unsafe_fix(near.map(Edit::rename))
}

/// Offers the candidate closest to `word`, with the `edit` that writes it. If none is close, it lists them all.
pub fn pick_with<'c>(
    word: &str,
    candidates: impl IntoIterator<Item = &'c str, IntoIter: Clone>,
    edit: impl FnOnce(&'c str) -> Option<Edit>,
) -> Advice {
    let candidates = candidates.into_iter();
    match closest(word, candidates.clone()) {
        Some(near) => did_you_mean(near).unsafe_fix(edit(near)),
        // An empty word keeps `pick_one` from repeating the search.
        None => pick_one("", candidates).no_fix(),
    }
}

/// Like [`pick_with`], where `word` is the field's whole value.
pub fn pick_value<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str, IntoIter: Clone>) -> Advice {
    pick_with(word, candidates, |near| Some(Edit::set(near)))
}

/// Offers a spelling of `name`, the field's whole value, that has the `format`. References to it are not updated.
pub fn respell_value(format: Format, name: &str) -> Advice {
    format.advice(name).unsafe_fix(format.respell(name).map(Edit::set))
}
