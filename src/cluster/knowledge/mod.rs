//! What the engine knows about the cluster: versions and gates by discovery, and the objects that rules consult.
//!
//! A server [`follow`]s them through watches; a command [`learn`]s them once, or takes a [`Snapshot`] from files.
//! No review causes a request.

mod cache;
mod deployment;
pub mod discovery;
mod files;
pub mod follow;
mod metrics;
mod once;
mod operator_files;
mod published;
mod recognition;
pub mod resource;
mod source;
mod trim;
mod vetting;
mod watch;

pub(super) use files::drop_nulls;
pub use files::{Snapshot, assume};
pub use metrics::SourceMetrics;
pub use once::{ConfigChoice, Scope, learn};
pub use source::Source;
