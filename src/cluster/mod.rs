//! Everything that talks to the API server.

pub mod arming;
pub mod cache;
pub mod canary;
pub mod client;
pub mod diagnosis;
pub mod installation;
pub mod knowledge;
pub mod pki;
pub mod rbac;
pub mod stored;
pub mod webhooks;
