//! Whether any Pod of a job's cluster can hold its entrypoint.

use std::collections::BTreeMap;

use super::{Job, SPEC};
use crate::model::document::Value;
use crate::rules::prelude::*;
use crate::rules::ray::placement::{Demand, Nodes};

rule! {
    /// A job's entrypoint asks for what no Pod of its cluster has.
    ///
    /// `entrypointNumCpus`, `entrypointNumGpus` and `entrypointResources` must all fit one Pod of a group that can have
    /// Pods. For a group that starts with none, the autoscaler must see that from the spec: it does not count MIG slices.
    Warn "rayjob/placement",
    checks: [Job => placement],
    example: SPEC.bad("entrypointNumCpus: 4").good("entrypointNumCpus: 2").finds(".entrypointNumCpus"),
}

fn placement(job: &Job, report: &mut Report) {
    let cpus = job.spec.entrypoint_num_cpus().node();
    let gpus = job.spec.entrypoint_num_gpus().node();
    let custom = job.spec.entrypoint_resources();
    let mut demand = Demand::default();
    for (name, field) in [("CPU", cpus), ("GPU", gpus)] {
        match field.value() {
            Value::Integer(amount) => demand.add(name, *amount as f64),
            Value::Float(amount) => demand.add(name, *amount),
            _ => {}
        }
    }
    let amounts = custom.non_empty().and_then(|json| serde_json::from_str::<BTreeMap<String, f64>>(json).ok());
    // CPU and GPU are skipped. They have their own fields, and Ray rejects them as custom resources.
    for (name, amount) in amounts.iter().flatten().filter(|(name, _)| !matches!(name.as_str(), "CPU" | "GPU")) {
        demand.add(name, *amount);
    }
    if demand.is_empty() || !job.is_submitted_from_spec() {
        return;
    }
    let nodes = Nodes::of(job.workload, report.target());
    let Some(shortage) = nodes.and_then(|nodes| nodes.shortage_of_one(&demand)) else { return };
    let field = match shortage.resource.as_deref().or(demand.amounts().next().map(|(name, _)| name)) {
        Some("CPU") => cpus,
        Some("GPU") => gpus,
        _ => custom.node(),
    };
    let message = format_args!("the entrypoint {}, so the job stays pending", shortage.sums);
    report.problem(Opaque::view(field), message, shortage.hint);
}
