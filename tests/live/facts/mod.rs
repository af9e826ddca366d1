//! What anteroom knows about a cluster, tested against a real API server.

mod agreement;
mod benchmark;
mod commands;
mod discovery;
pub mod fixtures;
mod forecasts;
mod kueue;
mod rules;
mod sources;
