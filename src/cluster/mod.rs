//! Everything that talks to the API server.

pub mod arming;
pub mod cache;
pub mod canary;
pub mod client;
pub mod diagnosis;
pub mod events;
pub mod installation;
pub mod installed;
pub mod knowledge;
pub mod pki;
pub mod rbac;
pub mod replicas;
pub mod state;
pub mod stored;
pub mod webhooks;
pub mod why;
