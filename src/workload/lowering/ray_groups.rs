//! The Pod groups of the Ray kinds, with what KubeRay adds to each template.

use std::collections::BTreeSet;

use crate::facts::Target;
use crate::model::Behaviour;
use crate::model::Field;
use crate::model::kinds::WorkerGroupSpec;
use crate::workload::ray::{
    AUTOSCALER, CLUSTER_KEY, COLLECTOR, Cluster, Group, Job, Replicas, SUBMITTER, WAIT_FOR_GCS, mount_at,
};
use crate::workload::size::{Phase, Size, cpu_and_memory};
use crate::workload::{Dependency, PodContainer, PodGroup, Role};

const HEAD: &str = "head";
const WAIT_FOR_TLS: &str = "wait-for-tls-ip-san";

/// The head, then the workers.
pub(super) fn of_cluster<'a>(cluster: &Cluster<'a>, target: &Target) -> Vec<PodGroup<'a>> {
    let mut groups = vec![node_group(cluster, &cluster.head, HEAD, cluster.spec.head_group_spec(), target)];
    groups.extend(cluster.spec.worker_group_specs().iter().map(|worker| worker_group(cluster, worker, target)));
    groups
}

fn worker_group<'a>(cluster: &Cluster<'a>, worker: WorkerGroupSpec<'a>, target: &Target) -> PodGroup<'a> {
    let bounds = Replicas::of(worker);
    let count_field = if cluster.autoscaling {
        worker.max_replicas()
    } else if worker.replicas().or(0) < bounds.min {
        worker.min_replicas()
    } else {
        worker.replicas()
    };
    PodGroup {
        count: cluster.worker_pods(worker),
        count_field: Some(count_field),
        is_unbounded: cluster.autoscaling && bounds.max >= i32::MAX.into(),
        ..node_group(cluster, &Group::worker(worker), worker.group_name().as_str(), worker, target)
    }
}

fn node_group<'a>(
    cluster: &Cluster<'a>,
    group: &Group<'a>,
    name: &'a str,
    entry: impl Field<'a>,
    target: &Target,
) -> PodGroup<'a> {
    let group = &group.as_read_by(target);
    let role = if group.is_head { Role::Head } else { Role::Worker };
    let hosts_submitter = group.is_head && cluster.hosts_submitter;
    PodGroup {
        ray: Some(*group),
        added_volumes: added_volumes(cluster, group, target),
        overwritten_labels: overwritten_labels(cluster, group),
        restart_policy_overwritten: hosts_submitter || (cluster.autoscaling && cluster.asks_for_v2),
        image_defaulted: inherits_image(cluster, group),
        ..PodGroup::new(name, role, entry, group.template, &added_containers(cluster, group, target))
    }
}

pub(super) fn submitter_group<'a>(job: Job<'a>, target: &Target) -> PodGroup<'a> {
    let template = job.spec.submitter_pod_template();
    let built_in = (!template.is_set()).then(submitter);
    // The spec of a RayCluster chosen by `clusterSelector` is unknown, so Kubernetes token authentication is assumed.
    let uses_kubernetes_auth =
        job.selects_cluster || job.spec.ray_cluster_spec().auth_options().enable_k8s_token_auth().is_true();
    let gets_token = uses_kubernetes_auth && target.has(Behaviour::SubmitterTokenVolume);
    let head = Dependency { group: HEAD, until_complete: false };
    PodGroup {
        waits_for: if job.selects_cluster { Vec::new() } else { vec![head] },
        added_volumes: if gets_token { vec!["ray-token"] } else { Vec::new() },
        // Set so that the Pod rules skip `restartPolicy`, since `rayjob/submitter-invalid` has a stricter check.
        restart_policy_overwritten: true,
        ..PodGroup::new("submitter", Role::Submitter, template, template, built_in.as_slice())
    }
}

fn submitter() -> PodContainer<'static> {
    let size = || Size { requests: cpu_and_memory(500, 200), limits: cpu_and_memory(1000, 1024) };
    PodContainer::added(SUBMITTER, Phase::Main, Some(size))
}

fn added_containers<'a>(cluster: &Cluster<'a>, group: &Group<'a>, target: &Target) -> Vec<PodContainer<'a>> {
    let mut added = Vec::new();
    let uses_tls = cluster.uses_tls() && target.has(Behaviour::ManagedTls);
    if uses_tls && !group.pod.init_containers().iter().any(|container| container.name() == WAIT_FOR_TLS) {
        added.push(PodContainer::added(WAIT_FOR_TLS, Phase::Init, Some(|| Size::fixed(50, 64))));
    }
    if !group.is_head {
        added.push(PodContainer::added(WAIT_FOR_GCS, Phase::Init, Some(|| Size::fixed(200, 256))));
    }
    if group.is_head && cluster.hosts_submitter {
        added.push(submitter());
    }
    if group.is_head && cluster.autoscaling {
        let autoscaler = PodContainer::added(AUTOSCALER, Phase::Main, Some(|| Size::fixed(500, 512)));
        added.push(autoscaler.with_options(cluster.spec.autoscaler_options()));
    }
    if cluster.has_collector() && target.has(Behaviour::HistoryCollector) {
        let options = cluster.spec.history_server_options().collector_options();
        let size: fn() -> Size<'static> =
            || Size { requests: cpu_and_memory(50, 64), limits: cpu_and_memory(200, 256) };
        let collector = PodContainer::added(COLLECTOR, Phase::Main, (!options.resources().is_set()).then_some(size));
        // Every Pod gets the same collector options, so they are attached only to the head and checked once.
        added.push(if group.is_head { collector.with_options(options) } else { collector });
    }
    added
}

fn added_volumes<'a>(cluster: &Cluster<'a>, group: &Group<'a>, target: &Target) -> Vec<&'a str> {
    let Some(mounts) = group.ray.map(|ray| ray.volume_mounts()) else { return Vec::new() };
    let has_own_store =
        group.params.get("plasma-directory").is_some() && target.has(Behaviour::PlasmaDirectorySkipsSharedMemory);
    let both_mount_logs = || {
        let autoscaler = cluster.spec.autoscaler_options().volume_mounts();
        mount_at(mounts, "/tmp/ray").and(mount_at(autoscaler, "/tmp/ray")).is_some()
    };
    let volumes = [
        ("shared-mem", !has_own_store && mount_at(mounts, "/dev/shm").is_none()),
        ("ray-logs", cluster.has_collector() || (group.is_head && cluster.autoscaling && !both_mount_logs())),
        ("ray-token", cluster.uses_kubernetes_auth()),
        ("ray-tls", cluster.uses_tls()),
        ("gcs-storage", group.is_head && cluster.spec.gcs_fault_tolerance_options().backend() == "rocksdb"),
    ];
    volumes.into_iter().filter_map(|(name, is_added)| is_added.then_some(name)).collect()
}

fn overwritten_labels<'a>(cluster: &Cluster<'a>, group: &Group<'a>) -> Vec<&'a str> {
    let labels = group.template.metadata().labels();
    if labels.is_empty() {
        return Vec::new();
    }
    let of_group: BTreeSet<&str> = group.labels.iter().map(|(key, _)| key).collect();
    let is_overwritten = |key: &&str| match *key {
        CLUSTER_KEY | "ray.io/node-type" | "ray.io/group" => true,
        "ray.io/serve" if cluster.serves => true,
        _ => of_group.contains(key),
    };
    labels.iter().map(|(key, _)| key).filter(is_overwritten).collect()
}

/// Whether the mutating webhook will give this group the head's image if it has none. That happens to a worker group of
/// an embedded cluster spec, at the latest when KubeRay creates the RayCluster.
fn inherits_image(cluster: &Cluster, group: &Group) -> bool {
    cluster.is_embedded() && !group.is_head && cluster.head.ray.is_some_and(|head| !head.image().is_empty())
}
