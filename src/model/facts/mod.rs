//! A snapshot of what is known about the cluster.

/// What is known about the cluster. The default knows nothing, which turns off every rule that needs a fact.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Facts {}
