//! Names of objects that do not exist.

use std::fmt;

use super::{InCluster, SizedPod};
use crate::facts::{CLUSTER_WIDE, Table};
use crate::model::kinds::RayClusterSpec;
use crate::rules::pod::NO_POD;
use crate::rules::prelude::*;
use crate::workload::QUEUE_LABEL;
use crate::workload::Role;
use crate::workload::ray::CLUSTER_KEY;

/// What some fields refer to.
struct Referent<'a> {
    kind: &'static str,
    namespace: Option<&'a str>,
    /// What happens if there is none.
    outcome: &'static str,
}

impl Referent<'_> {
    fn resolve<'d, T>(&self, fields: impl IntoIterator<Item = Text<'d>>, table: &Table<T>, report: &mut Report) {
        let Self { kind, namespace: Some(namespace), outcome } = *self else { return };
        let Some(objects) = table.within(namespace) else { return };
        let place = fmt::from_fn(|formatter| match namespace {
            CLUSTER_WIDE => formatter.write_str("this cluster"),
            _ => write!(formatter, "namespace {}", quoted(namespace)),
        });
        // A malformed name is another rule's finding.
        let is_missing =
            |name: &str| !name.is_empty() && !objects.contains_key(name) && Format::Subdomain.accepts(name);
        for field in fields.into_iter().filter(|field| is_missing(field.as_str())) {
            let near = closest(field.as_str(), objects.keys().map(Box::as_ref));
            let hint = suggest_value(near, "create it, or name one that exists");
            report.problem(field, format_args!("{place} has no {kind} {field}, so {outcome}"), hint);
        }
    }
}

rule! {
    /// A Pod names a ServiceAccount that does not exist.
    ///
    /// The API server refuses such Pods. The operator keeps trying, and says so only in an event.
    Warn "cluster/service-account-missing",
    checks: [InCluster => service_account],
    example: Example::at(example::POD)
        .facts("serviceAccounts: [ml/trainer]")
        .bad("serviceAccountName: trianer")
        .good("serviceAccountName: trainer").finds(".serviceAccountName"),
}

fn service_account(in_cluster: &InCluster, report: &mut Report) {
    let fields = in_cluster.pods.iter().map(|pod| pod.group.service_account());
    let fields = fields.filter(|field| *field != "default" && !is_made_by_kuberay(field.as_str(), in_cluster.workload));
    Referent { kind: "ServiceAccount", namespace: in_cluster.namespace, outcome: NO_POD }.resolve(
        fields,
        &report.facts().service_accounts,
        report,
    );
}

/// Whether KubeRay creates the ServiceAccount `account`. It creates one named after an autoscaling RayCluster whose
/// head names no ServiceAccount.
fn is_made_by_kuberay(account: &str, workload: &Workload) -> bool {
    workload.kind == Kind::RayCluster && account == workload.name && {
        let spec = workload.spec::<RayClusterSpec>();
        let head = spec.head_group_spec().template().spec();
        spec.enable_in_tree_autoscaling().is_true() && head.service_account_name().is_empty()
    }
}

rule! {
    /// A volume names a PersistentVolumeClaim that does not exist, or that is being deleted.
    ///
    /// The Pod is created, and is never scheduled. Claims that a JobSet's own `volumeClaimPolicies` make count as
    /// existing.
    Warn "cluster/claim-missing",
    checks: [InCluster => claims],
    example: Example::at(example::POD)
        .facts("claims: [ml/datasets]")
        .bad("volumes: [{name: data, persistentVolumeClaim: {claimName: dataset}}]")
        .good("volumes: [{name: data, persistentVolumeClaim: {claimName: datasets}}]")
        .finds(".volumes[0].persistentVolumeClaim.claimName"),
}

fn claims(in_cluster: &InCluster, report: &mut Report) {
    let (claims, Some(namespace)) = (&report.facts().claims, in_cluster.namespace) else { return };
    let policies = in_cluster.workload.jobset.into_iter().flat_map(|jobset| jobset.spec().volume_claim_policies());
    let own: Seen<String> = policies
        .flat_map(|policy| policy.templates())
        .map(|template| format!("{}-{}", template.metadata().name().as_str(), in_cluster.workload.name))
        .collect();
    let mounted = in_cluster.pods.iter().flat_map(|pod| pod.spec.volumes());
    let mounted = mounted.map(|volume| volume.persistent_volume_claim().claim_name());
    let fields = mounted.chain(in_cluster.pods.iter().filter_map(gcs_claim));
    let fields: Vec<_> =
        fields.filter(|field| !field.is_empty() && !own.contains(&field.as_str().to_owned())).collect();
    let (kind, outcome) = ("PersistentVolumeClaim", "the Pod would stay Pending");
    Referent { kind, namespace: Some(namespace), outcome }.resolve(fields.iter().copied(), claims, report);
    for field in fields {
        if claims.get(namespace, field.as_str()).is_some_and(|claim| claim.terminating) {
            let hint = "create it again once it is gone, or name another";
            report.problem(field, format_args!("the {kind} {field} is being deleted, so {outcome}"), hint);
        }
    }
}

/// The claim that KubeRay mounts on a head for embedded GCS storage.
fn gcs_claim<'a>(pod: &SizedPod<'a>) -> Option<Text<'a>> {
    let cluster = pod.workload.ray_cluster.as_ref().filter(|_| pod.group.role == Role::Head)?;
    let options = cluster.spec.gcs_fault_tolerance_options();
    (options.backend() == "rocksdb").then(|| options.storage().claim_name())
}

rule! {
    /// A Pod names a PriorityClass that does not exist.
    ///
    /// The API server refuses such Pods.
    Warn "cluster/priority-class-missing",
    checks: [InCluster => priority_class],
    example: Example::at(example::POD)
        .facts("priorityClasses: [batch-high]")
        .bad("priorityClassName: batch-hihg")
        .good("priorityClassName: batch-high").finds(".priorityClassName"),
}

fn priority_class(in_cluster: &InCluster, report: &mut Report) {
    let fields = in_cluster.pods.iter().map(|pod| pod.spec.priority_class_name());
    Referent { kind: "PriorityClass", namespace: Some(CLUSTER_WIDE), outcome: NO_POD }.resolve(
        fields,
        &report.facts().priority_classes,
        report,
    );
}

rule! {
    /// A Pod names a RuntimeClass that does not exist.
    ///
    /// The API server refuses such Pods.
    Warn "cluster/runtime-class-missing",
    checks: [InCluster => runtime_class],
    example: Example::at(example::POD)
        .facts("runtimeClasses: [nvidia]")
        .bad("runtimeClassName: nvida")
        .good("runtimeClassName: nvidia").finds(".runtimeClassName"),
}

fn runtime_class(in_cluster: &InCluster, report: &mut Report) {
    let fields = in_cluster.pods.iter().map(|pod| pod.spec.runtime_class_name());
    Referent { kind: "RuntimeClass", namespace: Some(CLUSTER_WIDE), outcome: NO_POD }.resolve(
        fields,
        &report.facts().runtime_classes,
        report,
    );
}

rule! {
    /// The label `kueue.x-k8s.io/queue-name` names a LocalQueue that does not exist.
    ///
    /// Kueue suspends the workload, and has no queue from which to admit it.
    Warn "cluster/local-queue-missing",
    checks: [InCluster => local_queue],
    example: Example::at(example::JOBSET)
        .facts("localQueues: [ml/research]")
        .bad("metadata: {labels: {kueue.x-k8s.io/queue-name: reserch}}")
        .good("metadata: {labels: {kueue.x-k8s.io/queue-name: research}}")
        .finds("metadata.labels[kueue.x-k8s.io/queue-name]"),
}

fn local_queue(in_cluster: &InCluster, report: &mut Report) {
    let Some(field) = in_cluster.workload.kueue_label(QUEUE_LABEL) else { return };
    Referent { kind: "LocalQueue", namespace: in_cluster.namespace, outcome: "Kueue would never admit this" }.resolve(
        [field],
        &report.facts().local_queues,
        report,
    );
}

rule! {
    /// `clusterSelector` names a RayCluster that does not exist.
    ///
    /// KubeRay makes no cluster for such a job, which waits for one to appear.
    Warn "cluster/ray-cluster-missing",
    checks: [InCluster => selected_cluster],
    example: Example::at(example::RAY_JOB_SPEC)
        .facts("rayClusters: [ml/shared]")
        .bad("{rayClusterSpec: null, clusterSelector: {ray.io/cluster: shraed}}")
        .good("{rayClusterSpec: null, clusterSelector: {ray.io/cluster: shared}}")
        .finds(".clusterSelector[ray.io/cluster]"),
}

fn selected_cluster(in_cluster: &InCluster, report: &mut Report) {
    if let Some(job) = in_cluster.workload.ray_job.filter(|_| in_cluster.runs_here) {
        let field = job.spec.cluster_selector().at(CLUSTER_KEY);
        Referent { kind: "RayCluster", namespace: in_cluster.namespace, outcome: "the job would never start" }.resolve(
            [field],
            &report.facts().ray_clusters,
            report,
        );
    }
}
