//! Anteroom's modules that read untrusted input, included by path so that TLS and the cluster client are not built.

#![allow(dead_code)]

#[path = "../../../src/admission/mod.rs"]
pub mod admission;
#[path = "../../../src/defaults/mod.rs"]
pub mod defaults;
#[path = "../../../src/engine/mod.rs"]
pub mod engine;
#[path = "../../../src/manifest/mod.rs"]
pub mod manifest;
#[path = "../../../src/model/mod.rs"]
pub mod model;
#[path = "../../../src/policy/mod.rs"]
pub mod policy;
#[path = "../../../src/report/mod.rs"]
pub mod report;
#[path = "../../../src/rules/mod.rs"]
pub mod rules;
#[path = "../../../src/workload/mod.rs"]
pub mod workload;

pub mod scenario;
