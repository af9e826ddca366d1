//! Rules for a JobSet.

mod names;

use super::job::{self, Job};
use super::pod::{Creator, Pod};
use crate::model::kinds::{self, JobSetSpec, JobSpec, ReplicatedJob};
use crate::rules::prelude::*;

/// A JobSet. The defaults of the CRD and of the mutating webhook count as applied.
pub struct JobSet<'a> {
    pub name: &'a str,
    pub metadata: kinds::ObjectMeta<'a>,
    pub namespace: Option<&'a str>,
    pub spec: JobSetSpec<'a>,
    pub job_names: Seen<&'a str>,
}

/// One entry of `replicatedJobs`.
pub struct Role<'a> {
    pub set: &'a JobSet<'a>,
    pub entry: ReplicatedJob<'a>,
    pub name: &'a str,
    pub replicas: i64,
    pub job: JobSpec<'a>,
    /// The name of its last Job, which is the longest.
    pub job_name: String,
}

subject!(JobSet, Role);

/// Checks a JobSet and its Jobs, and returns the Pods that they will make.
pub fn check<'a>(workload: &Workload<'a>, report: &mut Report<'_>) -> Vec<Pod<'a>> {
    let spec = workload.object::<kinds::JobSet>().spec();
    let job_names = spec.replicated_jobs().iter().map(|entry| entry.name().as_str()).collect();
    let set =
        JobSet { name: &workload.name, metadata: workload.metadata, namespace: workload.namespace, spec, job_names };
    report.examine(&set);
    let mut pods = Vec::new();
    for entry in spec.replicated_jobs() {
        let (name, replicas) = (entry.name().as_str(), entry.replicas().or(1));
        let job_name = format!("{}-{name}-{}", set.name, replicas - 1);
        let role = Role { set: &set, entry, name, replicas, job: entry.template().spec(), job_name };
        report.examine(&role);
        let name = Format::LetterLabel.accepts(&role.job_name).then_some(role.job_name.as_str());
        job::check(&Job { template: entry.template(), spec: role.job, name, named_by: entry.name(), replicas }, report);
        let pod = Pod::new(entry.template().spec().template(), Creator::Job, replicas);
        pods.push(Pod { added_volumes: Vec::new(), ..pod });
    }
    pods
}
