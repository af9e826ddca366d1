//! What a Ray rule's own example does not show: its edges, other releases, and what it must leave alone.

mod children;
mod cluster;
mod exposure;
mod operator;
mod parents;
mod placement;
mod settings;
mod start;
mod submit;
mod updates;

use anteroom::model::Kind;

use crate::support::case::{Case, a};

const HEAD: &str = "spec.headGroupSpec";
const HEAD_RAY: &str = "spec.headGroupSpec.template.spec.containers[0]";
const WORKER: &str = "spec.workerGroupSpecs[0]";
const WORKER_RAY: &str = "spec.workerGroupSpecs[0].template.spec.containers[0]";
