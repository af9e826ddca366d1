//! The internals of the `anteroom` binary.
//!
//! **This is no public API.** The library target exists for the project's tests and benchmarks, and any item may
//! change in any release.

#![doc(hidden)]

pub mod admission;
pub mod cli;
pub mod cluster;
pub mod defaults;
pub mod engine;
pub mod facts;
pub mod manifest;
pub mod model;
pub mod policy;
pub mod report;
pub mod rules;
pub mod server;
pub mod shell;
pub mod tls;
pub mod why;
pub mod workload;
pub mod yaml;
