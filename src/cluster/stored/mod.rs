//! The workloads that a cluster already holds.
