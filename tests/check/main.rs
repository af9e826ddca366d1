//! `anteroom check`, run as a user runs it.
#![allow(clippy::unwrap_used)]

#[path = "../support/check.rs"]
mod check;
mod cluster_from;
mod crds;
mod inputs;
mod outputs;
mod positions;
mod schema;
mod updates;
mod variants;
