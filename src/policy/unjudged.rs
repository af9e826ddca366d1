//! The reasons why a policy cannot be checked on a workload. A denying policy then denies the workload.

use std::fmt::{self, Display};

use crate::model::wording::quoted;
use crate::workload::Workload;
use crate::workload::trainer::Runtime;

/// Why a policy could not be checked. No variant repeats a value from the object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unjudged {
    /// The review's budget is spent.
    TooCostly,
    /// The expression reads an absent key. Holds the key if the expression names it literally.
    Missing(Option<String>),
    NotBoolean,
    WrongType,
    /// A [`WrongType`](Self::WrongType) whose operands are known: `a is a string, and b is an int`.
    WrongTypes(String),
    /// An operation failed, for example a division by zero or the conversion of a string that is not a number.
    Failed,
    Unreadable(Box<Unreadable>),
    /// The cluster has no runtime of the name that a TrainJob gives.
    RuntimeMissing,
    RuntimeUnknown,
}

/// Describes data that the policy needs but cannot read, such as a ResourceClaim or embedded YAML.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unreadable {
    pub cause: String,
    pub hint: &'static str,
    /// A hash of the unreadable input, which shows whether an update changed that input.
    pub fingerprint: u64,
}

impl Unjudged {
    /// Why the Pods of a partial workload are not known.
    pub fn of_partial(workload: &Workload<'_>) -> Self {
        match workload.training.as_ref().map(|training| training.runtime) {
            Some(Runtime::Missing) => Self::RuntimeMissing,
            Some(Runtime::TooLarge) => Self::TooCostly,
            Some(Runtime::Unknown | Runtime::Known(_)) | None => Self::RuntimeUnknown,
        }
    }

    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::TooCostly => Some("make the workload smaller, or ask an administrator"),
            Self::Unreadable(unreadable) => Some(unreadable.hint),
            Self::RuntimeMissing => Some("create the runtime first, then apply this again"),
            Self::RuntimeUnknown => {
                Some("give check the runtime's file or --cluster, or turn on the facts of runtimes")
            }
            _ => None,
        }
    }
}

impl From<Unreadable> for Unjudged {
    fn from(unreadable: Unreadable) -> Self {
        Self::Unreadable(Box::new(unreadable))
    }
}

impl Display for Unjudged {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooCostly => formatter.write_str("the workload is too large for it"),
            Self::Missing(Some(key)) => write!(formatter, "its expression reads {}, which is not there", quoted(key)),
            Self::Missing(None) => formatter.write_str("its expression reads a key or an index that is not there"),
            Self::NotBoolean => formatter.write_str("its expression gives neither true nor false"),
            Self::WrongType => formatter.write_str("its expression uses a value as a type that it does not have"),
            Self::WrongTypes(types) => write!(formatter, "its expression has types that do not go together: {types}"),
            Self::Failed => formatter.write_str("its expression fails on this workload"),
            Self::Unreadable(unreadable) => formatter.write_str(&unreadable.cause),
            Self::RuntimeMissing => formatter.write_str("the runtime that makes the Pods does not exist"),
            Self::RuntimeUnknown => formatter.write_str("the runtime that makes the Pods is not known"),
        }
    }
}
