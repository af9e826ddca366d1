//! The commands that need no cluster, run as a user runs them.
#![allow(clippy::unwrap_used)]

mod support;

mod cli {
    mod check;
    mod fix;
    mod links;
    mod operators;
    mod reference;
    mod why;
}
