//! Everything that talks to the API server.

pub mod client;
pub mod knowledge;
pub mod rbac;
pub mod stored;
