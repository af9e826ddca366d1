//! The two fields that hold YAML for Ray: `runtimeEnvYAML` and `serveConfigV2`.
//!
//! Either may hold secrets anywhere, so a finding gives a line and a key, and quotes no value.

use std::cell::Cell;
use std::fmt::{Display, Write};

use crate::rules::placeholder;
use crate::rules::prelude::*;
use crate::yaml::{self, Data, Span};

/// The most findings for one text, counted separately for certain and uncertain ones. Each costs a search of the text.
const MAX_FINDINGS: usize = 50;

pub struct YamlText<'a> {
    pub field: Text<'a>,
    pub may_have_aliases: bool,
    parsed: Result<yaml::YamlNode, yaml::Error>,
    certain: Cell<usize>,
    uncertain: Cell<usize>,
}

/// A value in such a text.
#[derive(Clone, Copy)]
pub struct Setting<'t> {
    /// The key of the value in its mapping, or an empty string for a list item.
    pub key: &'t str,
    pub node: &'t yaml::YamlNode,
    /// Where its key is written, or else the value.
    at: Span,
}

impl<'a> YamlText<'a> {
    pub fn parse(field: Text<'a>) -> Self {
        let parsed = yaml::embedded(field.as_str());
        let may_have_aliases = field.as_str().contains('&') && field.as_str().contains('*');
        Self { field, may_have_aliases, parsed, certain: Cell::new(0), uncertain: Cell::new(0) }
    }

    /// Returns the top-level value, or `None` unless the text is a mapping or empty.
    pub fn root(&self) -> Option<Setting<'_>> {
        self.parsed.as_ref().ok().map(Setting::item).filter(|root| root.is_mapping() || root.is_null())
    }

    /// Reports a text that has no [`root`](Self::root).
    pub fn require_mapping(&self, outcome: &str, example: &str, report: &mut Report) {
        match &self.parsed {
            Err(error) if error.cause.is_limit() => {
                let message = format_args!("the text was not checked, since {}", error.cause);
                report.warning(self.field, message, "move bulky data into a file");
            }
            Err(error) => {
                let hint = error.cause.hint().unwrap_or("correct the syntax on that line");
                let message = format_args!("the text is not valid YAML ({}), so {outcome}", error.cause);
                report.problem_within(true, self.field, Span { start: error.offset, end: error.offset }, message, hint);
            }
            Ok(root) if self.root().is_none() => {
                let message =
                    format_args!("the text is {} but must be a mapping, so {outcome}", Setting::item(root).kind());
                report.problem(self.field, message, format_args!("write \"key: value\" lines, such as \"{example}\""));
            }
            Ok(_) => {}
        }
    }

    /// Reports "`path` `predicate`" at the place of the setting. Only what is `certain` can be a denial.
    pub fn report(&self, certain: bool, at: Setting, predicate: impl Display, hint: impl Hint, report: &mut Report) {
        let count = if certain { &self.certain } else { &self.uncertain };
        if count.replace(count.get() + 1) >= MAX_FINDINGS {
            return;
        }
        let end = if self.is_safe_to_show(at.key, at.at) { at.at.end } else { at.at.start };
        let message = format_args!("{} {predicate}", self.path(at.at));
        let not_substituted = at.node.as_str().and_then(|value| placeholder::hint_within(self.field.node(), value, ""));
        let span = Span { end, ..at.at };
        match not_substituted {
            Some(placeholder_hint) => report.problem_within(certain, self.field, span, message, placeholder_hint),
            None => report.problem_within(certain, self.field, span, message, hint),
        }
    }

    /// Whether `key` may appear in a message. A key with no colon after it, as in `{TOKEN=abc}`, may be a mistyped
    /// secret.
    fn is_safe_to_show(&self, key: &str, at: Span) -> bool {
        let is_plain = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte));
        let after = self.field.as_str().get(at.end..).unwrap_or_default();
        (1..64).contains(&key.len()) && is_plain && after.starts_with(':')
    }

    /// The path to where `target` is written, such as `applications[0].runtime_env`.
    fn path(&self, target: Span) -> String {
        let holds = |node: &yaml::YamlNode| node.alias.is_none() && node.span.range().contains(&target.start);
        let mut path = String::new();
        let mut node = self.parsed.as_ref().ok();
        while let Some(parent) = node.take() {
            let is_on_the_way = |entry: &&yaml::Entry| entry.key_span == target || holds(&entry.value);
            if let Some(entry) = parent.entries().iter().find(is_on_the_way) {
                let key = if self.is_safe_to_show(&entry.key, entry.key_span) { &*entry.key } else { "*" };
                let _ = write!(path, "{}{key}", if path.is_empty() { "" } else { "." });
                if entry.key_span != target {
                    node = Some(&entry.value);
                }
            } else if let Some(index) = parent.items().iter().position(|item| item.place() == target || holds(item)) {
                let _ = write!(path, "[{index}]");
                node = parent.items().get(index).filter(|item| item.place() != target);
            }
        }
        path
    }
}

impl<'t> Setting<'t> {
    fn item(node: &'t yaml::YamlNode) -> Self {
        Self { key: "", node, at: node.place() }
    }

    /// Empty unless this is a mapping.
    pub fn entries(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.node.entries().iter().map(|entry| Self { key: &entry.key, node: &entry.value, at: entry.key_span })
    }

    /// Empty unless this is a list.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.node.items().iter().map(Self::item)
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.entries().find(|entry| entry.key == key)
    }

    /// The entry of `key`, unless it is null.
    pub fn given(self, key: &str) -> Option<Self> {
        self.get(key).filter(|entry| !entry.is_null())
    }

    /// The items of the list at `key`.
    pub fn list(self, key: &str) -> impl Iterator<Item = Self> + Clone + use<'t> {
        self.get(key).into_iter().flat_map(Self::items)
    }

    pub fn as_str(self) -> Option<&'t str> {
        self.node.as_str()
    }

    pub fn is_null(self) -> bool {
        matches!(self.node.data, Data::Null)
    }

    pub fn is_boolean(self) -> bool {
        matches!(self.node.data, Data::Bool(_))
    }

    pub fn is_mapping(self) -> bool {
        matches!(self.node.data, Data::Map(_))
    }

    pub fn is_list(self) -> bool {
        matches!(self.node.data, Data::List(_))
    }

    /// Whether Python takes the value for false.
    pub fn is_falsy(self) -> bool {
        match &self.node.data {
            Data::Null => true,
            Data::Bool(value) => !value,
            Data::Number(number) => number.as_f64() == Some(0.0),
            Data::String(text) => text.is_empty(),
            Data::List(items) => items.is_empty(),
            Data::Map(entries) => entries.is_empty(),
        }
    }

    /// Puts quotes around a number or a boolean.
    pub fn quote(self) -> Option<Edit> {
        let is_bare = matches!(self.node.data, Data::Bool(_) | Data::Number(_)) && self.node.alias.is_none();
        is_bare.then_some(Edit::QuotePart(self.node.span))
    }

    /// Writes `yaml` in the place of a string.
    pub fn replace(self, yaml: &str) -> Option<Edit> {
        let is_on_one_line = inside_quotes(self.node.span, self.as_str()?).is_some() && self.node.alias.is_none();
        is_on_one_line.then(|| Edit::SetPart(self.node.span, yaml.to_owned()))
    }

    /// Gives this entry of `mapping` another key, unless that is taken.
    pub fn rename(self, mapping: Self, key: &str) -> Option<Edit> {
        if mapping.get(key).is_some() {
            return None;
        }
        let span = inside_quotes(self.at, self.key)?;
        Some(Edit::SetPart(span, key.to_owned()))
    }

    /// What the value is, for a message.
    pub fn kind(self) -> &'static str {
        match self.node.data {
            Data::Null => "empty",
            Data::Bool(_) => "a boolean",
            Data::Number(_) => "a number",
            Data::String(_) => "a string",
            Data::List(_) => "a list",
            Data::Map(_) => "a mapping",
        }
    }
}

/// Where `text` is in the `span` of its scalar, unless that has escapes or line breaks.
fn inside_quotes(span: Span, text: &str) -> Option<Span> {
    match span.range().len().checked_sub(text.len())? {
        0 if !text.contains('\n') => Some(span),
        2 if !text.contains('\n') => Some(Span { start: span.start + 1, end: span.end - 1 }),
        _ => None,
    }
}
