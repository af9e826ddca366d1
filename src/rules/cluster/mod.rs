//! Rules that need facts about the cluster. Each is silent while its source is unknown.
//!
//! They warn, since what is missing may be applied a moment later, and what is too small may be enlarged.

mod existing_claims;
mod forecast;
mod limit_range;
mod nodes;
mod pod_security;
mod quota;
mod references;

use self::forecast::Forecast;
use super::pod::Pod;
use crate::model::kinds::{AnyObject, RayCronJob, RayJob, RayJobSpec};
use crate::rules::prelude::*;

/// A workload in this cluster.
pub struct Resident<'a> {
    workload: &'a Workload<'a>,
    /// Only cluster-wide facts apply while this is unknown.
    namespace: Option<&'a str>,
    /// Whether its Pods are made in this cluster.
    runs_here: bool,
    pods: &'a [Forecast<'a>],
}

subject!(Resident);

pub fn check(workload: &Workload<'_>, pods: &[Pod<'_>], report: &mut Report<'_>) {
    if report.facts().is_empty() || workload.metadata.deletion_timestamp().is_set() || is_child(workload) {
        return;
    }
    let runs_here = !is_handed_over(workload);
    let submitter = ray_job_spec(workload).and_then(forecast::default_submitter);
    // A missing template has a denial of its own, and no place from which to climb to its group.
    let pods = pods.iter().filter(|pod| pod.template.is_set()).chain(&submitter).filter(|_| runs_here);
    let pods: Vec<_> = pods.map(|pod| Forecast::new(pod, workload, report.facts(), report.target())).collect();
    pods.iter().for_each(|pod| report.examine(pod));
    report.examine(&Resident { workload, namespace: workload.namespace, runs_here, pods: &pods });
}

fn ray_job_spec<'a>(workload: &Workload<'a>) -> Option<RayJobSpec<'a>> {
    match workload.kind {
        Kind::RayJob => Some(workload.object::<RayJob>().spec()),
        Kind::RayCronJob => Some(workload.object::<RayCronJob>().spec().job_template()),
        _ => None,
    }
}

/// Whether KubeRay made it from another workload. That one was told, and its child must get through though the cluster
/// has changed since.
fn is_child(workload: &Workload<'_>) -> bool {
    let mut owners = workload.metadata.owner_references().iter();
    owners.any(|owner| owner.controller().is_true() && owner.api_version().as_str().starts_with("ray.io/"))
}

/// Whether another controller, such as MultiKueue, runs it in a cluster of which nothing is known.
fn is_handed_over(workload: &Workload<'_>) -> bool {
    let own_manager = || Text::view(workload.object::<AnyObject>().spec().node().child("managedBy"));
    let manager = ray_job_spec(workload).map_or_else(own_manager, RayJobSpec::managed_by);
    !matches!(manager.as_str(), "" | "ray.io/kuberay-operator" | "jobset.sigs.k8s.io/jobset-controller")
}
