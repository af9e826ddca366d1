//! `anteroom serve` as a process, over real sockets and real TLS.

#![allow(clippy::unwrap_used)]

#[path = "../support/server.rs"]
mod server;

mod readiness;
mod samples;
