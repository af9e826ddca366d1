//! The CRDs' validation expressions (CEL), written natively.

mod trainer;

use std::collections::HashMap;

use self::trainer::{RuntimeWrite, TrainJobWrite};
use crate::model::kinds::{
    JobSet, JobSetSpec, RayCluster, RayClusterSpec, RayCronJob, RayJob, RayJobSpec, RayService, TrainingRuntime,
    TrainingRuntimeSpec,
};
use crate::rules::prelude::*;

const MANAGERS: [&str; 2] = ["ray.io/kuberay-operator", "kueue.x-k8s.io/multikueue"];

/// The parts of a Ray object that have expressions. Those that its kind lacks are `None`.
#[derive(Clone, Copy)]
struct RayParts<'a> {
    job: Option<RayJobSpec<'a>>,
    cluster: RayClusterSpec<'a>,
    outer_manager: Option<Text<'a>>,
}

struct RayWrite<'a> {
    new: RayParts<'a>,
    old: Option<RayParts<'a>>,
}

struct JobSetWrite<'a> {
    new: JobSetSpec<'a>,
    old: Option<JobSetSpec<'a>>,
}

subject!(RayWrite, JobSetWrite);

pub(super) fn check(workload: &Workload<'_>, report: &mut Report<'_>) {
    let ray = |parts: fn(Node<'_>) -> RayParts<'_>| RayWrite {
        new: parts(workload.object::<Opaque<'_>>().node()),
        old: workload.old::<Opaque<'_>>().map(|old| parts(old.node())),
    };
    match workload.kind {
        Kind::RayCluster => report.examine(&ray(|root| RayParts::of_cluster(RayCluster::view(root).spec(), None))),
        Kind::RayJob => report.examine(&ray(|root| RayParts::of_job(RayJob::view(root).spec()))),
        Kind::RayCronJob => report.examine(&ray(|root| RayParts::of_job(RayCronJob::view(root).spec().job_template()))),
        Kind::RayService => report.examine(&ray(|root| {
            let spec = RayService::view(root).spec();
            RayParts::of_cluster(spec.ray_cluster_config(), Some(spec.managed_by()))
        })),
        Kind::JobSet => report.examine(&JobSetWrite { new: workload.spec(), old: workload.old().map(JobSet::spec) }),
        Kind::TrainJob => report.examine(&TrainJobWrite { workload, new: workload.object(), old: workload.old() }),
        Kind::TrainingRuntime | Kind::ClusterTrainingRuntime => {
            let spec: TrainingRuntimeSpec<'_> = workload.spec();
            let old = workload.old().map(|old: TrainingRuntime<'_>| old.spec().template().spec());
            report.examine(&RuntimeWrite(spec));
            report.examine(&JobSetWrite { new: spec.template().spec(), old });
        }
    }
}

impl<'a> RayParts<'a> {
    fn of_cluster(cluster: RayClusterSpec<'a>, outer_manager: Option<Text<'a>>) -> Self {
        Self { job: None, cluster, outer_manager }
    }

    fn of_job(job: RayJobSpec<'a>) -> Self {
        Self { job: Some(job), cluster: job.ray_cluster_spec(), outer_manager: Some(job.managed_by()) }
    }

    fn managers(self) -> impl Iterator<Item = Text<'a>> {
        self.outer_manager.into_iter().chain([self.cluster.managed_by()])
    }

    fn immutable(self) -> impl Iterator<Item = Text<'a>> {
        self.managers().chain([self.cluster.gcs_fault_tolerance_options().backend()])
    }
}

rule! {
    /// The object breaks one of the conditions that its CRD states as an expression.
    ///
    /// These cover `managedBy` and `deletionStrategy` in the Ray kinds, and in a JobSet `dependsOn` beside an `InOrder`
    /// start, and the templates of `volumeClaimPolicies`. In a TrainJob they cover its name, `managedBy` and
    /// `storageUri`, and in a runtime its `mlPolicy`.
    Deny "schema/broken-constraint",
    checks: [RayWrite => manager, RayWrite => deletion_strategy, JobSetWrite => start_order, JobSetWrite => claim_templates,
        TrainJobWrite => trainer::job_constraints, RuntimeWrite => trainer::runtime_constraints],
    example: Example::at(example::CLUSTER_SPEC)
        .bad("managedBy: example.com/operator")
        .good("managedBy: ray.io/kuberay-operator").finds(".managedBy"),
}

fn manager(write: &RayWrite<'_>, report: &mut Report<'_>) {
    for manager in write.new.managers().filter(|manager| manager.get().is_some_and(|name| !MANAGERS.contains(&name))) {
        let message = format_args!("the API server does not accept {manager} as managedBy");
        report.problem(manager, message, pick_value(manager.as_str(), MANAGERS));
    }
}

fn deletion_strategy(write: &RayWrite<'_>, report: &mut Report<'_>) {
    let Some(strategy) = write.new.job.and_then(|job| job.deletion_strategy().if_set()) else { return };
    let policies = usize::from(strategy.on_success().is_set()) + usize::from(strategy.on_failure().is_set());
    let expected = if strategy.deletion_rules().is_set() { 0 } else { 2 };
    if policies != expected {
        let message = "deletionStrategy needs either deletionRules alone or both onSuccess and onFailure, so the API server rejects it";
        report.problem(strategy, message, "keep only deletionRules, or set both onSuccess and onFailure");
    }
    for condition in strategy.deletion_rules().iter().filter_map(|rule| rule.condition().if_set()) {
        if condition.job_status().is_set() == condition.job_deployment_status().is_set() {
            let message =
                "a condition needs exactly one of jobStatus and jobDeploymentStatus, so the API server rejects it";
            report.problem(condition, message, "give each rule one of the two");
        }
    }
}

fn start_order(write: &JobSetWrite<'_>, report: &mut Report<'_>) {
    if write.new.startup_policy().startup_policy_order() != "InOrder" {
        return;
    }
    let jobs = write.new.replicated_jobs();
    if !jobs.is_set() {
        report.problem(
            jobs,
            "the API server rejects startupPolicyOrder: InOrder without replicatedJobs",
            "add replicatedJobs",
        );
    }
    for dependencies in jobs.iter().filter_map(|job| job.depends_on().if_set()) {
        let message = "the API server rejects dependsOn, even an empty one, together with startupPolicyOrder: InOrder";
        report.problem(dependencies, message, "remove spec.startupPolicy, and state the whole order with dependsOn");
    }
}

fn claim_templates(write: &JobSetWrite<'_>, report: &mut Report<'_>) {
    for templates in write.new.volume_claim_policies().iter().map(|policy| policy.templates()) {
        if !templates.is_set() {
            report.problem(
                templates,
                "the API server rejects a policy without templates",
                "add templates, or remove the policy",
            );
        }
        for metadata in templates.iter().map(|template| template.metadata()) {
            if !metadata.is_set() {
                report.problem(
                    metadata,
                    "the API server rejects a claim template without metadata",
                    "add metadata.name",
                );
            } else if !metadata.namespace().is_empty() {
                let message =
                    "the API server rejects a namespace here, since the claims are created in the JobSet's namespace";
                report.problem(metadata.namespace(), message, "remove it");
            }
        }
    }
}

rule! {
    /// An update changes a field that its CRD declares immutable.
    ///
    /// The API server compares a field only if both the old and the new object have it. This rule needs `--old`.
    Deny "schema/immutable-field",
    checks: [RayWrite => ray_immutable, JobSetWrite => jobset_immutable, TrainJobWrite => trainer::job_immutable],
    example: Example::at(example::CLUSTER_SPEC)
        .old("managedBy: ray.io/kuberay-operator")
        .bad("managedBy: kueue.x-k8s.io/multikueue")
        .good("managedBy: ray.io/kuberay-operator").finds(".managedBy"),
}

fn ray_immutable(write: &RayWrite<'_>, report: &mut Report<'_>) {
    for (old, new) in write.old.into_iter().flat_map(RayParts::immutable).zip(write.new.immutable()) {
        unchanged(old, new, report);
    }
}

fn jobset_immutable(&JobSetWrite { new, old }: &JobSetWrite<'_>, report: &mut Report<'_>) {
    let Some(old) = old else { return };
    unchanged(old.network(), new.network(), report);
    unchanged(old.success_policy(), new.success_policy(), report);
    unchanged(old.failure_policy(), new.failure_policy(), report);
    unchanged(old.startup_policy(), new.startup_policy(), report);
    unchanged(old.volume_claim_policies(), new.volume_claim_policies(), report);
    let before: HashMap<_, _> =
        old.replicated_jobs().iter().map(|job| (job.name().as_str(), job.depends_on())).collect();
    for job in new.replicated_jobs() {
        // This list is keyed by name, so its order does not count.
        let sorted = |list: List<'_, kinds::Dependency<'_>>| {
            let mut pairs: Vec<_> =
                list.iter().map(|on| [on.name(), on.status()].map(|text| text.as_str().to_owned())).collect();
            pairs.sort_unstable();
            pairs
        };
        if let Some(&old) = before.get(job.name().as_str()).filter(|old| sorted(**old) != sorted(job.depends_on())) {
            unchanged(old, job.depends_on(), report);
        }
    }
}

fn unchanged<'a, T: Field<'a>>(old: T, new: T, report: &mut Report<'_>) {
    if old.is_set() && new.is_set() && !equality::same(old, new) {
        let message = format_args!("{} is immutable, so the API server rejects this change", new.node().key());
        report.problem(new, message, "restore it, or delete the object and create it again");
    }
}
