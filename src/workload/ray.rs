//! Ray's specs as KubeRay reads them.

use super::environment::variables_named;
use super::group::PodCount;
use crate::facts::Target;
use crate::model::Behaviour;
use crate::model::kinds::{
    Container, EnvVar, HeadGroupSpec, ObjectMeta, PodSpec, PodTemplateSpec, RayClusterSpec, RayJobSpec, VolumeMount,
    WorkerGroupSpec,
};
use crate::model::values::ray_version::RayImage;
use crate::model::{Field, Kind, List, Map, Text};
use crate::workload::ray_release::RayRelease;

pub const AUTOSCALER: &str = "autoscaler";
pub const SUBMITTER: &str = "ray-job-submitter";
pub const COLLECTOR: &str = "ray-history-collector";
pub const WAIT_FOR_GCS: &str = "wait-gcs-ready";
/// The label that names a Pod's RayCluster, and the key of a `clusterSelector`.
pub const CLUSTER_KEY: &str = "ray.io/cluster";
pub const AUTOSCALER_V2_ENV: &str = "RAY_enable_autoscaler_v2";
/// A placeholder with the length of the random suffix that KubeRay appends to an owner's name to name a new object.
pub(super) const RANDOM_SUFFIX: &str = "-xxxxx";
const OVERWRITE_COMMAND: &str = "ray.io/overwrite-container-cmd";

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub spec: RayJobSpec<'a>,
    /// `None` for a `submissionMode` that KubeRay does not know.
    pub mode: Option<Mode>,
    /// Whether the job runs on an existing cluster, which `clusterSelector` names.
    pub selects_cluster: bool,
}

/// The `submissionMode`, which says who submits the job to Ray.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    K8sJob,
    Http,
    Interactive,
    Sidecar,
}

pub struct Cluster<'a> {
    pub spec: RayClusterSpec<'a>,
    /// The kind of the object under review.
    pub owner: Kind,
    pub metadata: ObjectMeta<'a>,
    /// The length of the RayCluster's name. For an embedded spec, KubeRay adds a suffix to the owner's name.
    pub name_length: usize,
    pub head: Group<'a>,
    /// The head's variable that switches autoscaler v2 on.
    pub v2_by_env: Option<EnvVar<'a>>,
    /// The head's `RAY_USE_TLS` and `RAY_AUTH_MODE`, which every other container must match.
    pub own_tls: Option<EnvVar<'a>>,
    pub own_auth_mode: Option<EnvVar<'a>>,
    pub head_image: Option<RayImage<'a>>,
    pub autoscaling: bool,
    /// `autoscalerOptions.version` is `v2`, whether or not the autoscaler runs.
    pub asks_for_v2: bool,
    /// Whether KubeRay creates a cluster from the spec. If a RayJob has `clusterSelector`, KubeRay only validates the
    /// spec.
    pub is_created: bool,
    /// The head Pod also runs a RayJob's submitter.
    pub hosts_submitter: bool,
    /// The cluster belongs to a RayService: it is embedded in one, or KubeRay made it from one.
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

/// The bounds of a worker group, with the CRD's defaults.
#[derive(Clone, Copy)]
pub struct Replicas {
    pub min: i64,
    pub max: i64,
    /// `replicas` within the bounds, and 0 while the group is suspended.
    pub wanted: i64,
}

/// Where the `ray start` of a container comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartCommand {
    /// KubeRay writes it from `rayStartParams`.
    Generated,
    /// The user's own command mentions the variable that holds the generated one.
    Wrapped,
    /// The user's own command runs `ray start`, so `rayStartParams` have no effect.
    Custom,
}

impl<'a> Job<'a> {
    pub(super) fn new(spec: RayJobSpec<'a>, target: &Target) -> Self {
        let mode = match spec.submission_mode().as_str() {
            "" | "K8sJobMode" => Some(Mode::K8sJob),
            "HTTPMode" => Some(Mode::Http),
            "InteractiveMode" => Some(Mode::Interactive),
            "SidecarMode" if target.has(Behaviour::SidecarMode) => Some(Mode::Sidecar),
            _ => None,
        };
        Self { spec, mode, selects_cluster: !spec.cluster_selector().is_empty() }
    }
}

impl<'a> Cluster<'a> {
    pub(super) fn new(spec: RayClusterSpec<'a>, owner: Kind, metadata: ObjectMeta<'a>, name_length: usize) -> Self {
        let head = Group::head(spec.head_group_spec());
        let mut cluster = Self {
            spec,
            owner,
            metadata,
            name_length,
            head,
            v2_by_env: None,
            own_tls: None,
            own_auth_mode: None,
            head_image: head.ray.and_then(|ray| RayImage::parse(ray.image().as_str())),
            autoscaling: spec.enable_in_tree_autoscaling().is_true(),
            asks_for_v2: spec.autoscaler_options().version() == "v2",
            is_created: true,
            hosts_submitter: false,
            serves: false,
            overwrites_commands: false,
        };
        let is_on = |variable: &EnvVar<'_>| matches!(variable.value().as_str(), "1" | "true");
        cluster.v2_by_env = cluster.head_variable(AUTOSCALER_V2_ENV).filter(is_on);
        cluster.own_tls = cluster.head_variable("RAY_USE_TLS");
        cluster.own_auth_mode = cluster.head_variable("RAY_AUTH_MODE");
        cluster.overwrites_commands = cluster.annotation(OVERWRITE_COMMAND).is_some_and(says_true);
        cluster
    }

    pub fn is_embedded(&self) -> bool {
        self.owner != Kind::RayCluster
    }

    /// An annotation of the RayCluster, unless it is empty. KubeRay copies the annotations of a RayJob or a RayService
    /// to the RayCluster, but not those of a RayCronJob.
    pub fn annotation(&self, key: &str) -> Option<Text<'a>> {
        if self.owner == Kind::RayCronJob {
            return None;
        }
        self.metadata.annotations().get(key).filter(|value| !value.is_empty())
    }

    /// The variable of the head's Ray container that KubeRay finds when it looks for `name`.
    pub fn head_variable(&self, name: &str) -> Option<EnvVar<'a>> {
        variables_named(self.head.ray?.env(), &[name]).next()
    }

    /// The Ray release in the image of `group`, or in the head's image if the group has none.
    pub fn release(&self, group: &Group<'a>) -> RayRelease {
        let image = [group, &self.head].into_iter().find_map(|group| group.ray?.image().non_empty());
        RayRelease::of(image.unwrap_or_default(), self.spec.ray_version().as_str())
    }

    pub fn autoscaler_release(&self) -> RayRelease {
        match self.spec.autoscaler_options().image().non_empty() {
            Some(image) => RayRelease::of(image, self.spec.ray_version().as_str()),
            None => self.release(&self.head),
        }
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

    /// Where the group's `ray start` comes from. KubeRay decides that from `command` and `args` as they are written,
    /// before the kubelet expands them.
    pub fn start_command(&self, group: &Group<'a>) -> StartCommand {
        let words = || group.command_line();
        let is_split =
            || words().zip(words().skip(1)).any(|(word, next)| word.ends_with("ray") && next.starts_with("start"));
        if !self.keeps_command(group) && !is_split() {
            StartCommand::Generated
        } else if words().any(|word| word.contains("KUBERAY_GEN_RAY_START_CMD")) {
            StartCommand::Wrapped
        } else {
            StartCommand::Custom
        }
    }

    /// Whether KubeRay leaves the Ray container's command alone. KubeRay looks for `ray start` only within a single
    /// word, so it still appends its own command to `[ray, start]`.
    pub fn keeps_command(&self, group: &Group<'a>) -> bool {
        self.overwrites_commands
            || group.template.metadata().annotations().get(OVERWRITE_COMMAND).is_some_and(says_true)
            || group.command_line().any(|word| word.contains("ray start"))
    }

    pub(super) fn worker_pods(&self, worker: WorkerGroupSpec<'_>) -> PodCount {
        let Replicas { min, max, wanted } = Replicas::of(worker);
        let hosts = match worker.num_of_hosts().or(1) {
            0 if self.is_embedded() => 1,
            hosts => hosts.max(0),
        };
        let fewest = if self.autoscaling { min.min(wanted) } else { wanted };
        let most = if self.autoscaling { max } else { worker.replicas().or(0).max(min).min(max) };
        PodCount { fewest: fewest.max(0) * hosts, asked: wanted * hosts, most: most.max(min).max(0) * hosts }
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

    /// The group without the fields that the target's KubeRay release is too old to read.
    pub(super) fn as_read_by(mut self, target: &Target) -> Self {
        if !target.has(Behaviour::GroupResources) {
            self.resources = Map::view(self.resources.node().as_missing());
        }
        if !target.has(Behaviour::GroupLabels) {
            self.labels = Map::view(self.labels.node().as_missing());
        }
        self
    }

    /// A start parameter, unless it is empty.
    pub fn param(&self, key: &str) -> Option<Text<'a>> {
        self.params.get(key).filter(|value| !value.is_empty())
    }

    /// An entry of the group's `resources`. The lookup ignores case, as KubeRay does for the well-known names.
    pub fn resource(&self, name: &str) -> Option<Text<'a>> {
        self.resources.iter().find_map(|(key, amount)| key.eq_ignore_ascii_case(name).then_some(amount))
    }

    /// The Pod's `restartPolicy`, if it is given and is not `Never`.
    pub fn restarting_policy(&self) -> Option<Text<'a>> {
        Some(self.pod.restart_policy()).filter(|policy| !matches!(policy.as_str(), "" | "Never"))
    }

    /// The Ray container's `command` and then its `args`, as written.
    fn command_line(&self) -> impl Iterator<Item = &'a str> {
        self.ray.into_iter().flat_map(|ray| ray.command().iter().chain(ray.args())).map(Text::as_str)
    }
}

impl Replicas {
    pub fn of(worker: WorkerGroupSpec<'_>) -> Self {
        let min = worker.min_replicas().or(0);
        let max = worker.max_replicas().or(i32::MAX.into());
        let wanted = if worker.suspend().is_true() { 0 } else { worker.replicas().or(0).max(min).min(max).max(0) };
        Self { min, max, wanted }
    }
}

/// Whether a `managedBy` names a controller other than KubeRay.
pub fn names_another_manager(managed_by: Text<'_>) -> bool {
    !matches!(managed_by.as_str(), "" | "ray.io/kuberay-operator")
}

pub fn says_true(value: Text<'_>) -> bool {
    value.as_str().eq_ignore_ascii_case("true")
}

pub fn mount_at<'a>(mounts: List<'a, VolumeMount<'a>>, path: &str) -> Option<VolumeMount<'a>> {
    mounts.iter().find(|mount| mount.mount_path() == path)
}
