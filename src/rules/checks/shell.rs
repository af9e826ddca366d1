//! Words for what bash refuses.

use std::fmt::{self, Display};

use crate::shell::Unreadable;

/// What a script has that bash cannot read: "a ' that is never closed".
pub fn shell_error(error: Unreadable) -> impl Display {
    fmt::from_fn(move |formatter| match error {
        Unreadable::Unclosed { opener, .. } => write!(formatter, "a {opener} that is never closed"),
        Unreadable::OpenHereDocument => formatter.write_str("a here-document that does not end"),
        _ => formatter.write_str("a bracket, an operator or a comment out of place"),
    })
}
