//! One thing that is wrong with an object.

use std::fmt;

use super::{Rule, Severity};
use crate::model::FieldPath;
use crate::model::view::path::Identity;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub field: FieldPath,
    /// What is wrong and what would happen, on one line.
    pub message: String,
    /// What to write instead, on one line.
    pub hint: String,
    /// The field again, for telling whether the old object had this finding.
    pub identity: Identity,
    /// Where the field stands in the document.
    pub(crate) order: u32,
}

impl Finding {
    /// A warning about the object as a whole.
    pub fn about_object(rule: &'static Rule, message: String, hint: &str) -> Self {
        let field = FieldPath(vec![crate::model::view::path::Step::Field("spec".to_owned())]);
        let (hint, identity) = (hint.to_owned(), Identity::default());
        Self { rule, severity: Severity::Warn, field, message, hint, identity, order: 0 }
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
