//! Names that may end in `*`.

use std::fmt;

use crate::model::wording::quoted;

/// A name, or a prefix of names followed by `*`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(String);

#[derive(Debug, thiserror::Error)]
#[error("{} has a \"*\" that is not at its end; only a prefix can be matched", quoted(.0))]
pub struct InvalidPattern(String);

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.strip_suffix('*').map_or(self.0 == name, |prefix| name.starts_with(prefix))
    }

    /// Whether the pattern can match any name that `is_valid` accepts. A prefix is tried alone and with each of
    /// `endings`.
    pub fn can_match(&self, endings: &[&str], is_valid: impl Fn(&str) -> bool) -> bool {
        match self.0.strip_suffix('*') {
            Some(prefix) => is_valid(prefix) || endings.iter().any(|ending| is_valid(&format!("{prefix}{ending}"))),
            None => is_valid(&self.0),
        }
    }

    /// Greater for a pattern that matches fewer names.
    pub fn specificity(&self) -> usize {
        if self.0.ends_with('*') { self.0.len() } else { usize::MAX }
    }
}

/// Whether any of `patterns` matches `name`. An unknown name matches only `*`.
pub fn any_matches(patterns: &[Pattern], name: Option<&str>) -> bool {
    patterns.iter().any(|pattern| pattern.matches(name.unwrap_or_default()))
}

impl TryFrom<String> for Pattern {
    type Error = InvalidPattern;

    fn try_from(text: String) -> Result<Self, InvalidPattern> {
        if text.strip_suffix('*').unwrap_or(&text).contains('*') { Err(InvalidPattern(text)) } else { Ok(Self(text)) }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
