//! One thing that is wrong with an object.

use std::fmt;

use super::{Fix, Rule, Severity};
use crate::model::FieldPath;
use crate::model::view::path::{Identity, Step};
use crate::yaml::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub field: FieldPath,
    /// If the field is a string that holds YAML, the part of it that is meant. Only what the span covers may be shown.
    pub within: Option<Span>,
    /// What is wrong and what would happen, on one line.
    pub message: String,
    /// What to write instead, on one line.
    pub hint: String,
    pub fix: Option<Fix>,
    /// The field again, for telling whether the old object had this finding.
    pub identity: Identity,
    /// Where the field stands in the document.
    pub(crate) order: u32,
}

impl Finding {
    /// A warning about the object as a whole.
    pub fn about_object(rule: &'static Rule, message: String, hint: &str) -> Self {
        let field = FieldPath(vec![Step::Field("spec".to_owned())]);
        let (hint, identity) = (hint.to_owned(), Identity::default());
        Self { rule, severity: Severity::Warn, field, within: None, message, hint, fix: None, identity, order: 0 }
    }

    /// These are listed first, since nothing else that is mended will get the object in.
    pub fn is_site_denial(&self) -> bool {
        self.severity == Severity::Deny && self.rule.is_of_site()
    }

    /// Everything but the field: `message; hint [rule/id]`.
    pub fn detail(&self) -> String {
        format!("{}; {} [{}]", self.message, self.hint, self.rule.id)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.field, self.detail())
    }
}
