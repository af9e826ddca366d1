//! A cluster spec as KubeRay reads it, and the subjects that most of this family's checks look at.

use crate::model::kinds::{
    Container, EnvVar, HeadGroupSpec, ObjectMeta, PodSpec, PodTemplateSpec, RayClusterSpec, VolumeMount,
    WorkerGroupSpec,
};
use crate::model::target::kuberay;
use crate::model::values::ray_version::{RayImage, RayVersion};
use crate::rules::prelude::*;

const OVERWRITE_COMMAND: &str = "ray.io/overwrite-container-cmd";
pub const AUTOSCALER_V2_ENV: &str = "RAY_enable_autoscaler_v2";

pub struct Cluster<'a> {
    pub spec: RayClusterSpec<'a>,
    /// The kind of the object under review.
    pub owner: Kind,
    pub metadata: ObjectMeta<'a>,
    /// That of the RayCluster, which for an embedded spec is longer than its owner's.
    pub name_length: usize,
    pub head: Group<'a>,
    pub head_env: HeadEnv<'a>,
    pub head_image: Option<RayImage<'a>>,
    pub autoscaling: bool,
    /// `autoscalerOptions.version` is `v2`, whether or not the autoscaler runs.
    pub asks_for_v2: bool,
    /// False where a RayJob selects a running cluster instead. KubeRay then validates the spec, and uses none of it.
    pub is_created: bool,
    /// The head Pod also runs a RayJob's submitter.
    pub hosts_submitter: bool,
    /// It is a RayService's, whether embedded in it or made from it.
    pub serves: bool,
    overwrites_commands: bool,
}

/// What the head and a worker group have in common.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub is_head: bool,
    pub template: PodTemplateSpec<'a>,
    pub pod: PodSpec<'a>,
    /// The first container, which runs Ray whatever its name.
    pub ray: Option<Container<'a>>,
    pub params: Map<'a, Text<'a>>,
    pub resources: Map<'a, Text<'a>>,
    pub labels: Map<'a, Text<'a>>,
}

/// The variables of the head's Ray container that KubeRay looks for.
#[derive(Default)]
pub struct HeadEnv<'a> {
    pub autoscaler_v2: Option<EnvVar<'a>>,
    pub redis_address: Option<EnvVar<'a>>,
    pub redis_password: Option<EnvVar<'a>>,
    pub redis_username: Option<EnvVar<'a>>,
    pub storage_namespace: Option<EnvVar<'a>>,
}

/// The head or a worker group.
pub struct AnyGroup<'a> {
    pub cluster: &'a Cluster<'a>,
    pub group: &'a Group<'a>,
}

pub struct Worker<'a> {
    pub cluster: &'a Cluster<'a>,
    pub spec: WorkerGroupSpec<'a>,
    pub min: i64,
    pub max: i64,
}

/// The head or a worker group, if KubeRay will build Pods from it.
pub struct RayNode<'a> {
    pub cluster: &'a Cluster<'a>,
    pub group: &'a Group<'a>,
    pub ray: Container<'a>,
}

subject!(Cluster, AnyGroup, Worker, RayNode);

impl<'a> Cluster<'a> {
    pub fn new(workload: &Workload<'a>, spec: RayClusterSpec<'a>, target: &Target) -> Self {
        let suffix = match workload.kind {
            Kind::RayCluster => "",
            Kind::RayCronJob if target.has(kuberay(1, 7)) => "-29000000-xxxxx",
            Kind::RayCronJob => "-xxxxx-xxxxx",
            _ => "-xxxxx",
        };
        let head = Group::head(spec.head_group_spec());
        let mut cluster = Self {
            spec,
            owner: workload.kind,
            metadata: workload.metadata,
            name_length: workload.name.len() + suffix.len(),
            head,
            head_env: head.ray.map(HeadEnv::of).unwrap_or_default(),
            head_image: head.ray.and_then(|ray| RayImage::parse(ray.image().as_str())),
            autoscaling: spec.enable_in_tree_autoscaling().is_true(),
            asks_for_v2: spec.autoscaler_options().version() == "v2",
            is_created: true,
            hosts_submitter: false,
            serves: match workload.kind {
                Kind::RayCluster => workload.metadata.labels().at("ray.io/originated-from-crd") == "RayService",
                kind => kind == Kind::RayService,
            },
            overwrites_commands: false,
        };
        cluster.overwrites_commands = cluster.annotation(OVERWRITE_COMMAND).is_some_and(says_true);
        cluster
    }

    pub fn is_embedded(&self) -> bool {
        self.owner != Kind::RayCluster
    }

    /// An annotation of the RayCluster, unless it is empty. A RayJob and a RayService hand theirs down.
    pub fn annotation(&self, key: &str) -> Option<Text<'a>> {
        self.metadata.annotations().get(key).filter(|value| self.owner != Kind::RayCronJob && !value.is_empty())
    }

    /// The head's variable that switches autoscaler v2 on.
    pub fn v2_by_env(&self) -> Option<EnvVar<'a>> {
        self.head_env.autoscaler_v2.filter(|variable| matches!(variable.value().as_str(), "1" | "true"))
    }

    pub fn uses_kubernetes_auth(&self) -> bool {
        self.spec.auth_options().enable_k8s_token_auth().is_true()
    }

    pub fn uses_tls(&self) -> bool {
        self.spec.tls_options().enabled().is_true()
    }

    pub fn has_collector(&self) -> bool {
        self.spec.history_server_options().collector_options().is_set()
    }

    /// Refuses `field` unless `rayVersion` says that Ray is new enough for `feature`.
    pub fn require_ray(&self, needed: RayVersion, feature: &str, field: impl Field<'a>, report: &mut Report) {
        let stated = self.spec.ray_version();
        let (state, hint) = match RayVersion::parse(stated.as_str()) {
            Some(version) if version >= needed => return,
            Some(version) => (format!("is {version}"), "move the images and rayVersion to a newer Ray"),
            None if stated.is_empty() => ("is not set".to_owned(), "set rayVersion to the version in the images"),
            None => (format!("{stated} is no version"), "set rayVersion to the version in the images"),
        };
        super::refuse(field, format_args!("{feature} needs Ray {needed} and rayVersion {state}"), hint, report);
    }
}

impl<'a> Group<'a> {
    pub fn head(spec: HeadGroupSpec<'a>) -> Self {
        Self::new(true, spec.template(), spec.ray_start_params(), spec.resources(), spec.labels())
    }

    pub fn worker(spec: WorkerGroupSpec<'a>) -> Self {
        Self::new(false, spec.template(), spec.ray_start_params(), spec.resources(), spec.labels())
    }

    fn new(
        is_head: bool,
        template: PodTemplateSpec<'a>,
        params: Map<'a, Text<'a>>,
        resources: Map<'a, Text<'a>>,
        labels: Map<'a, Text<'a>>,
    ) -> Self {
        let pod = template.spec();
        Self { is_head, template, pod, ray: pod.containers().first(), params, resources, labels }
    }

    /// A start parameter, unless it is empty.
    pub fn param(&self, key: &str) -> Option<Text<'a>> {
        self.params.get(key).filter(|value| !value.is_empty())
    }

    /// An entry of the group's `resources`, whose well-known names KubeRay reads in any case.
    pub fn resource(&self, name: &str) -> Option<Text<'a>> {
        self.resources.iter().find_map(|(key, amount)| key.eq_ignore_ascii_case(name).then_some(amount))
    }

    /// The Pod's `restartPolicy`, if it is given and is not `Never`.
    pub fn restarting_policy(&self) -> Option<Text<'a>> {
        Some(self.pod.restart_policy()).filter(|policy| !matches!(policy.as_str(), "" | "Never"))
    }
}

impl<'a> HeadEnv<'a> {
    fn of(ray: Container<'a>) -> Self {
        let mut found = Self::default();
        for variable in ray.env() {
            let slot = match variable.name().as_str() {
                AUTOSCALER_V2_ENV => &mut found.autoscaler_v2,
                "RAY_REDIS_ADDRESS" => &mut found.redis_address,
                "REDIS_PASSWORD" => &mut found.redis_password,
                "REDIS_USERNAME" => &mut found.redis_username,
                "RAY_external_storage_namespace" => &mut found.storage_namespace,
                _ => continue,
            };
            slot.get_or_insert(variable);
        }
        found
    }
}

impl<'a> Worker<'a> {
    pub fn new(cluster: &'a Cluster<'a>, spec: WorkerGroupSpec<'a>) -> Self {
        Self { cluster, spec, min: spec.min_replicas().or(0), max: spec.max_replicas().or(i32::MAX.into()) }
    }

    /// The fewest Pods that the group has while the cluster runs.
    pub fn fewest_pods(&self) -> i64 {
        let wanted = if self.cluster.autoscaling { self.min } else { self.spec.replicas().or(0).max(self.min) };
        let hosts = match self.spec.num_of_hosts().or(1) {
            0 if self.cluster.is_embedded() => 1,
            hosts => hosts.max(0),
        };
        if self.spec.suspend().is_true() { 0 } else { wanted.min(self.max).max(0) * hosts }
    }
}

/// Where the `ray start` of a container comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartCommand {
    /// KubeRay writes it from `rayStartParams`.
    Generated,
    /// The user's own command mentions the variable that holds the generated one.
    Wrapped,
    /// The user's own, on which `rayStartParams` have no effect.
    Custom,
}

impl RayNode<'_> {
    pub fn start_command(&self) -> StartCommand {
        let words = || self.ray.command().iter().chain(self.ray.args()).map(Text::as_str);
        let is_overwritten = self.cluster.overwrites_commands
            || self.group.template.metadata().annotations().get(OVERWRITE_COMMAND).is_some_and(says_true)
            || words().any(|word| word.contains("ray start"))
            || words().zip(words().skip(1)).any(|(word, next)| word.ends_with("ray") && next.starts_with("start"));
        if !is_overwritten {
            StartCommand::Generated
        } else if words().any(|word| word.contains("KUBERAY_GEN_RAY_START_CMD")) {
            StartCommand::Wrapped
        } else {
            StartCommand::Custom
        }
    }
}

pub fn says_true(value: Text) -> bool {
    value.as_str().eq_ignore_ascii_case("true")
}

/// The variables of `env` that have one of `names`.
pub fn variables_named<'a>(env: List<'a, EnvVar<'a>>, names: &[&str]) -> impl Iterator<Item = EnvVar<'a>> {
    env.iter().filter(|variable| names.contains(&variable.name().as_str()))
}

pub fn mount_at<'a>(mounts: List<'a, VolumeMount<'a>>, path: &str) -> Option<VolumeMount<'a>> {
    mounts.iter().find(|mount| mount.mount_path() == path)
}
