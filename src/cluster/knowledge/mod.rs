//! What the engine is told about the cluster: versions, feature gates and facts.
