//! Why a policy has no answer for a workload. A denying policy then denies it.

use std::fmt::{self, Display};

use crate::model::wording::quoted;

/// No cause repeats a value from the object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unjudged {
    /// The review's budget is spent.
    TooCostly,
    /// The expression reads an absent key, which is named if the expression spells it.
    Missing(Option<String>),
    NotBoolean,
    WrongType,
    /// A [`WrongType`](Self::WrongType) whose operands are known: `a is a string, and b is an int`.
    WrongTypes(String),
    /// Such as a division by zero, or a text that is not a number.
    Failed,
    Unreadable(Box<Unreadable>),
}

/// Something that the workload refers to or embeds, and that the policy needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unreadable {
    pub cause: String,
    pub hint: &'static str,
    /// Changes when an update changes what could not be read.
    pub fingerprint: u64,
}

impl Unjudged {
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::TooCostly => Some("make the workload smaller, or ask an administrator"),
            Self::Unreadable(unreadable) => Some(unreadable.hint),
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
        }
    }
}
