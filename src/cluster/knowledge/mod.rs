//! What the engine knows about the cluster: versions and gates by discovery, and the objects that rules consult.
//!
//! A server [`follow`]s them through watches; a command [`learn`]s them once. No review causes a request.

mod cache;
mod deployment;
pub mod discovery;
pub mod follow;
mod metrics;
mod once;
pub mod resource;
mod source;
mod watch;

pub use metrics::SourceMetrics;
pub use once::{Scope, assume, learn};
pub use source::Source;
