//! One thing that is wrong with an object.

use std::fmt::{self, Write as _};
use std::hash::{DefaultHasher, Hash as _, Hasher as _};

use jiff::civil::Date;

use super::{Fix, Rule, Severity};
use crate::model::view::path::{Identity, Step};
use crate::model::wording::escaped;
use crate::model::{FieldPath, Operator};
use crate::yaml::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static Rule,
    pub certainty: Certainty,
    /// Decided by `engine::grading`, and nowhere else.
    pub severity: Severity,
    /// Why this is a warning, if it would otherwise be a denial.
    pub waiver: Option<Waiver>,
    /// On an update, whether the stored object has this finding too.
    pub is_inherited: bool,
    /// Whether the value was added by the configuration's `defaults`, so that the manifest does not have it.
    pub is_on_default: bool,
    /// The field that the user can change.
    pub field: FieldPath,
    /// If the field is a string that holds YAML, the part that the finding is about. Output may show only that span.
    pub within: Option<Span>,
    /// The line on which `within` starts, counted from the start of that string.
    pub line_within: Option<usize>,
    pub related: Option<RelatedField>,
    /// What is wrong and what would happen, in the rule's own words. Users are shown the [statement](Self::statement).
    pub message: String,
    /// What to write instead, on one line.
    pub hint: String,
    pub fix: Option<Fix>,
    pub key: FindingKey,
    /// Where the field stands in the document, for sorting.
    pub(crate) order: u32,
}

/// How sure a rule is that the workload will fail. By default, only a certain finding denies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// A guess, or something that may change before it matters.
    Likely,
    /// Certain for the releases that anteroom knows, but the cluster runs another release of this operator.
    OnKnownReleases(Operator),
    /// Certain on a condition that cannot be checked here. The text states it: "unless the TrainJob changes that".
    Conditional(&'static str),
}

/// The reason why a denial was lowered to a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Waiver {
    /// The mutating webhook made the finding, and only the validating webhook denies.
    Mutation,
    /// The stored object has the same problem, so this write does not bring it in.
    Inherited,
    /// An operator or the autoscaler makes the write. Nobody would see the denial, and it would be retried for ever.
    ControllerWrite,
    /// An entry of the configuration's `exceptions` covers it.
    Exception { until: Date, reason: Option<String> },
    /// The configuration has `mode: warn` for the namespace.
    WarnMode,
}

/// A field of another object that is part of the cause, such as the runtime that a TrainJob refers to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelatedField {
    pub kind: &'static str,
    pub name: String,
    pub field: FieldPath,
}

/// Identifies a finding across an update, in which list items may have moved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingKey {
    rule: &'static str,
    place: Identity,
    /// A hash that tells apart the findings of one rule at one place, such as those of two list items without names.
    particulars: u64,
}

impl FindingKey {
    pub fn new(rule: &Rule, place: Identity, particulars: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        particulars.hash(&mut hasher);
        Self { rule: rule.id, place, particulars: hasher.finish() }
    }

    /// Returns a key with only the rule and the place, which stay the same when one wrong value replaces another.
    pub fn without_particulars(&self) -> Self {
        Self { particulars: 0, ..self.clone() }
    }
}

impl Certainty {
    /// The severity of a finding of `rule` when the configuration does not mention the rule.
    pub fn default_severity(self, rule: &Rule) -> Severity {
        if self == Self::Certain { rule.severity } else { Severity::Warn }
    }
}

impl Finding {
    /// A warning about the object as a whole.
    pub fn about_object(rule: &'static Rule, message: String, hint: &str) -> Self {
        Self {
            rule,
            certainty: Certainty::Certain,
            severity: Severity::Warn,
            waiver: None,
            is_inherited: false,
            is_on_default: false,
            field: FieldPath(vec![Step::Field("spec".to_owned())]),
            within: None,
            line_within: None,
            related: None,
            key: FindingKey::new(rule, Identity::default(), &message),
            message,
            hint: hint.to_owned(),
            fix: None,
            order: 0,
        }
    }

    pub fn is_denial(&self) -> bool {
        self.severity == Severity::Deny
    }

    /// Whether this is a denial by a site policy. Such denials are listed first, since fixing the other findings would
    /// not get the object admitted.
    pub fn is_site_denial(&self) -> bool {
        self.is_denial() && self.rule.is_of_site()
    }

    /// The message as users read it: followed by where the value comes from, and by the reason why it only warns.
    pub fn statement(&self) -> String {
        let mut statement = self.message.clone();
        let notes = [self.origin_note(), self.doubt_note(), self.waiver_note()];
        for note in notes.into_iter().flatten() {
            let _ = write!(statement, " ({note})");
        }
        statement
    }

    /// Everything but the field: `statement; hint [rule/id]`.
    ///
    /// This is for readers who get no position in a file, so a finding inside a string of YAML starts with its line.
    pub fn detail(&self) -> String {
        let line = self.line_within.map(|line| format!("line {line}: ")).unwrap_or_default();
        format!("{line}{}; {} [{}]", self.statement(), self.hint, self.rule.id)
    }

    fn origin_note(&self) -> Option<String> {
        if self.is_on_default {
            return Some("added by the defaults in anteroom's configuration, not by the manifest".to_owned());
        }
        self.related.as_ref().map(ToString::to_string)
    }

    fn doubt_note(&self) -> Option<String> {
        match self.certainty {
            Certainty::Certain | Certainty::Likely => None,
            Certainty::OnKnownReleases(operator) => {
                Some(format!("as of {operator} {} to {}; this one may differ", operator.oldest(), operator.newest()))
            }
            Certainty::Conditional(condition) => Some(condition.to_owned()),
        }
    }

    fn waiver_note(&self) -> Option<String> {
        match self.waiver.as_ref()? {
            Waiver::Mutation | Waiver::ControllerWrite => None,
            Waiver::Inherited => Some("as in the stored object".to_owned()),
            Waiver::Exception { until, reason: None } => Some(format!("excepted until {until}")),
            Waiver::Exception { until, reason: Some(reason) } => {
                Some(format!("excepted until {until}, {}", escaped(reason)))
            }
            Waiver::WarnMode => Some("would be denied without mode: warn".to_owned()),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.field, self.detail())
    }
}

impl fmt::Display for RelatedField {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "from {} {}, {}", self.kind, escaped(&self.name), self.field)
    }
}
