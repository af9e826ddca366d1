//! A replica, `doctor` and `wait` beside a real API server. There is no kubelet: the tests write what it would.
#![allow(clippy::unwrap_used)]

#[path = "../support/apiserver.rs"]
mod apiserver;
#[path = "../support/server.rs"]
mod server;

mod certificates;
mod fixtures;
mod locating;
