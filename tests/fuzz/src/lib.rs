//! What the targets share.

pub mod scenario;
