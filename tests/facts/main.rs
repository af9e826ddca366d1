//! What anteroom knows about a cluster, tested against a real API server.
#![allow(clippy::unwrap_used)]

#[path = "../support/apiserver.rs"]
mod apiserver;
#[path = "../support/server.rs"]
mod server;

mod agreement;
mod benchmark;
mod commands;
mod discovery;
mod fixtures;
mod forecasts;
mod kueue;
mod rules;
mod sources;
