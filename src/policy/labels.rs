//! The `requireLabels` form: labels that the workload itself must have.

use std::fmt::{self, Display};

use serde::Deserialize;

use super::violation::Violation;
use crate::model::wording::{all_of, quoted};
use crate::model::{Field, Format, Opaque};
use crate::workload::Workload;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct RequiredLabels(Vec<LabelKey>);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct LabelKey(String);

impl RequiredLabels {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn violations<'a>(&self, workload: &Workload<'a>) -> Vec<Violation<'a>> {
        let labels = workload.metadata.labels();
        let mut violations = Vec::new();
        for LabelKey(key) in &self.0 {
            let field = match labels.get(key) {
                None => labels.node(),
                Some(value) if value.is_empty() => value.node(),
                Some(_) => continue,
            };
            let message = format_args!("this site requires the label {}", quoted(key));
            violations.push(Violation::new(
                key,
                Opaque::view(field),
                message,
                "add it to metadata.labels, with a value",
            ));
        }
        violations
    }
}

impl Display for RequiredLabels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the label {}", all_of(self.0.iter().map(|key| &key.0)))
    }
}

impl TryFrom<String> for LabelKey {
    type Error = String;

    fn try_from(key: String) -> Result<Self, String> {
        match Format::QualifiedName.check(&key) {
            Ok(()) => Ok(Self(key)),
            Err(flaw) => Err(format!("the label key {} {flaw}", quoted(&key))),
        }
    }
}
