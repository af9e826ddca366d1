//! What each `mlPolicy` adds to the jobs. MPI's part is in [`mpi`](super::mpi).

use serde_json::json;

use super::jobs::{self, container_mut, named_mut, pod_mut, step_of, upsert, upsert_written_variables, variable};
use super::{Merge, mpi};
use crate::model::document::{Draft, Source};
use crate::model::kinds::{FluxPolicy, ResourceRequirements, TorchPolicy, TrainerSpec};
use crate::model::{Amount, Field, Map, Quantity};
use crate::workload::trainer::{
    FLUX_INSTALLER, Framework, MAX_INJECTED_CONTAINERS, MAX_INJECTION_TARGETS, NODE, Step, runs_torchtune,
};

const PORT: i64 = 29500;
const COMPLETION_INDEX: &str = "metadata.annotations['batch.kubernetes.io/job-completion-index']";
const FLUX_IMAGE: &str = "ghcr.io/converged-computing/flux-view-ubuntu:tag-jammy";

/// The GPUs and CPUs that Trainer assumes one node has, which may differ from what the node's Pod gets.
#[derive(Clone, Copy, Default)]
pub(super) struct CountedResources {
    pub gpus: i64,
    cpus: i64,
}

/// Counts a node's resources as Trainer does: from `resourcesPerNode` alone if that is set, or else from the first job
/// that is named `node` or is labelled as the trainer.
pub(super) fn counted_resources(merge: Merge<'_>, jobs: &[Draft<'_>]) -> CountedResources {
    if let Some(resources) = merge.trainer.resources_per_node().if_set() {
        return count(resources);
    }
    let candidates = jobs.iter().filter(|job| jobs::name(job) == NODE || step_of(job) == Some(Step::Trainer));
    match candidates.filter_map(|job| jobs::container(job, NODE)).next().map(|container| container.source) {
        Some(Source::Copied(container)) => count(ResourceRequirements::view(container.child("resources"))),
        _ => CountedResources::default(),
    }
}

fn count<'a>(resources: ResourceRequirements<'a>) -> CountedResources {
    let amount = |is_wanted: fn(&str) -> bool| {
        let in_map = |map: Map<'a, Amount<'a>>| map.iter().find(|(name, _)| is_wanted(name))?.1.get();
        let amount = in_map(resources.requests()).filter(|it| it.is_positive()).or_else(|| in_map(resources.limits()));
        amount.map_or(0, Quantity::units).clamp(0, i32::MAX.into()) as i64
    };
    // This is Trainer's own test for a GPU, which a MIG slice fails.
    CountedResources { gpus: amount(|name| name.to_lowercase().contains("gpu")), cpus: amount(|name| name == "cpu") }
}

/// Applies the runtime's `mlPolicy` to `jobs`. Returns how many processes Trainer asks for on each node.
pub(super) fn apply<'a>(merge: Merge<'a>, resources: CountedResources, jobs: &mut [Draft<'a>]) -> Option<i64> {
    let chosen = merge.policy().and_then(|policy| Some((Framework::of(policy)?, policy)));
    if let Some((Framework::Mpi, policy)) = chosen {
        return Some(mpi::apply(merge, policy.mpi(), resources, jobs));
    }

    let num_nodes = merge.trainer.num_nodes();
    let mut nodes = 1;
    let mut nodes_source = Source::Placeholder;
    if let Some(job) = trainer_job(jobs) {
        if let Some(count) = num_nodes.get() {
            jobs::set_count(job, count, Source::Derived(num_nodes.node()));
        }
        nodes = jobs::count(job);
        nodes_source = job.entry_at(&["template", "spec", "parallelism"]).source;
    }

    let (framework, policy) = chosen?;
    let additions = Additions { merge, nodes, nodes_source, source: Source::Derived(framework.field(policy)) };
    match framework {
        Framework::Torch => additions.torch(policy.torch(), resources, jobs),
        Framework::Jax => additions.jax(jobs),
        Framework::XgBoost => additions.xgboost(resources, jobs),
        Framework::Flux => additions.flux(jobs),
        Framework::Mpi => None,
    }
}

fn trainer_job<'d, 'a>(jobs: &'d mut [Draft<'a>]) -> Option<&'d mut Draft<'a>> {
    jobs.iter_mut().find(|job| step_of(job) == Some(Step::Trainer))
}

/// The inputs for the variables that a framework adds. Each framework's method returns the processes per node.
#[derive(Clone, Copy)]
struct Additions<'a> {
    merge: Merge<'a>,
    nodes: i64,
    nodes_source: Source<'a>,
    /// The framework's field in the runtime's `mlPolicy`, which findings about the additions point at.
    source: Source<'a>,
}

impl<'a> Additions<'a> {
    fn torch(self, policy: TorchPolicy<'a>, resources: CountedResources, jobs: &mut [Draft<'a>]) -> Option<i64> {
        let written = self.merge.trainer.num_proc_per_node();
        let processes = written.get().or((resources.gpus == 0).then_some(resources.cpus.max(1)));
        // A number that Trainer works out is a placeholder here, since `trainjob/process-count` checks it.
        let processes_source = if written.is_set() { Source::Derived(written.node()) } else { Source::Placeholder };
        let processes_text = processes.map_or_else(|| "auto".to_owned(), |count| count.to_string());
        let variables = [
            self.variable("PET_NNODES", self.nodes, self.nodes_source),
            self.variable("PET_NPROC_PER_NODE", processes_text, processes_source),
            self.index_variable("PET_NODE_RANK"),
            self.address_variable("PET_MASTER_ADDR", ""),
            self.variable("PET_MASTER_PORT", PORT, self.source),
        ];

        if let Some(container) = self.trainer_container(jobs) {
            upsert_written_variables(container, self.merge.trainer.env());
            // torchtune does not get the last two variables, since Trainer passes it the address as a flag.
            let used = if runs_torchtune(self.merge.job) { &variables[..3] } else { &variables };
            add_variables(container, used.iter().cloned());
            self.add_port(container);
        }
        for target in policy.env_injection().targets().iter().take(MAX_INJECTION_TARGETS) {
            let Some(job) = named_mut(jobs, target.job_name().as_str()) else { continue };
            for name in target.container_names().iter().take(MAX_INJECTED_CONTAINERS) {
                let is_init = jobs::container(job, name.as_str()).is_none();
                let find = if is_init { jobs::init_container_mut } else { container_mut };
                if let Some(container) = find(job, name.as_str()) {
                    add_variables(container, variables.iter().cloned());
                }
            }
        }
        processes
    }

    fn jax(self, jobs: &mut [Draft<'a>]) -> Option<i64> {
        let container = self.trainer_container(jobs)?;
        let variables = [
            self.variable("JAX_NUM_PROCESSES", self.nodes, self.nodes_source),
            self.index_variable("JAX_PROCESS_ID"),
            self.address_variable("JAX_COORDINATOR_ADDRESS", &format!(":{PORT}")),
        ];
        add_variables(container, variables);
        self.add_port(container);
        None
    }

    fn xgboost(self, resources: CountedResources, jobs: &mut [Draft<'a>]) -> Option<i64> {
        let container = self.trainer_container(jobs)?;
        let workers_per_node = resources.gpus.max(1);
        let variables = [
            self.address_variable("DMLC_TRACKER_URI", ""),
            self.variable("DMLC_TRACKER_PORT", PORT, self.source),
            self.index_variable("DMLC_TASK_ID"),
            self.variable("DMLC_NUM_WORKER", self.nodes.saturating_mul(workers_per_node), self.nodes_source),
        ];
        add_variables(container, variables);
        self.add_port(container);
        Some(workers_per_node)
    }

    fn flux(self, jobs: &mut [Draft<'a>]) -> Option<i64> {
        let job = named_mut(jobs, NODE)?;
        let scripts = format!("{}-flux-entrypoint", self.merge.name);
        let scripts_mount = json!({"name": scripts, "mountPath": "/etc/flux-config", "readOnly": true});
        let install_mount = json!({"name": "flux-install", "mountPath": "/mnt/flux"});

        let mut image = Draft::text(FLUX_IMAGE, Source::Placeholder);
        if let Some(container) = container_mut(job, NODE) {
            upsert_written_variables(container, self.merge.trainer.env());
            let variables = container.get_mut(&["env"]).map(Draft::children_mut).unwrap_or_default();
            if let Some(own_image) = named_mut(variables, "FLUX_VIEW_IMAGE").and_then(|it| it.get(&["value"])) {
                image = own_image.clone();
            }
            for mount in [
                install_mount.clone(),
                json!({"name": "spack-install", "mountPath": "/opt/software"}),
                scripts_mount.clone(),
                json!({"name": "flux-curve", "mountPath": "/curve", "readOnly": true}),
                json!({"name": "shared-memory", "mountPath": "/dev/shm", "readOnly": true}),
            ] {
                upsert(container.entry("volumeMounts"), "mountPath", Draft::from_json(mount, self.source));
            }
        }

        let pod = pod_mut(job);
        for volume in [
            json!({"name": "spack-install", "emptyDir": {}}),
            json!({"name": "flux-install", "emptyDir": {}}),
            json!({"name": scripts, "configMap": {"name": scripts, "defaultMode": 0o755}}),
            json!({"name": "shared-memory", "emptyDir": {"medium": "Memory"}}),
            json!({"name": "flux-curve", "secret": {"secretName": format!("{}-flux-curve", self.merge.name), "defaultMode": 0o400}}),
        ] {
            upsert(pod.entry("volumes"), "name", Draft::from_json(volume, self.source));
        }
        let command = ["/bin/bash", "/etc/flux-config/init.sh"];
        let installer =
            json!({"name": FLUX_INSTALLER, "command": command, "volumeMounts": [install_mount, scripts_mount]});
        let mut installer = Draft::from_json(installer, self.source);
        installer.set("image", image);
        pod.entry("initContainers").items().push(installer);
        None
    }

    /// The trainer's container, or `None` if the TrainJob has no `trainer` block. Trainer changes the container only if
    /// the block is present, though it may be empty.
    fn trainer_container<'d>(self, jobs: &'d mut [Draft<'a>]) -> Option<&'d mut Draft<'a>> {
        if !self.merge.trainer.is_set() {
            return None;
        }
        container_mut(trainer_job(jobs)?, NODE)
    }

    fn variable(self, name: &'a str, value: impl ToString, value_source: Source<'a>) -> Draft<'a> {
        variable(name, Draft::text(value.to_string(), value_source), self.source)
    }

    /// A variable that holds the first node's address. Trainer uses the same address whatever the replicated job and
    /// the subdomain are called, and `trainjob/master-address` checks that it is right.
    fn address_variable(self, name: &'a str, port: &str) -> Draft<'a> {
        let job = self.merge.name;
        self.variable(name, format_args!("{job}-{NODE}-0-0.{job}{port}"), Source::Placeholder)
    }

    fn index_variable(self, name: &'a str) -> Draft<'a> {
        let field_ref = Draft::object([("fieldPath", Draft::text(COMPLETION_INDEX, self.source))], self.source);
        let value_from = Draft::object([("fieldRef", field_ref)], self.source);
        Draft::object([("name", Draft::text(name, self.source)), ("valueFrom", value_from)], self.source)
    }

    /// Adds Trainer's port to `container`. The port has no name and Trainer matches ports by name, so it replaces the
    /// first port that is unnamed or has the same number.
    fn add_port(self, container: &mut Draft<'a>) {
        let port = Draft::object([("containerPort", Draft::integer(PORT, Source::Placeholder))], Source::Placeholder);
        let ports = container.entry("ports").items();
        let number = |port: &Draft<'_>| port.get(&["containerPort"]).and_then(Draft::as_integer);
        match ports.iter().position(|old| jobs::name(old).is_empty() || number(old) == Some(PORT)) {
            Some(position) => ports[position] = port,
            None => ports.push(port),
        }
    }
}

pub(super) fn add_variables<'a>(container: &mut Draft<'a>, variables: impl IntoIterator<Item = Draft<'a>>) {
    let env = container.entry("env");
    for variable in variables {
        upsert(env, "name", variable);
    }
}

/// Replaces the container's command with Flux's entrypoint, which takes the whole command line as one argument.
pub(super) fn wrap_in_flux<'a>(trainer: TrainerSpec<'a>, policy: FluxPolicy<'a>, container: &mut Draft<'a>) {
    if !trainer.is_set() {
        return;
    }
    let mut words: Vec<&str> = trainer.command().iter().map(|word| word.as_str()).collect();
    if !trainer.command().is_set() {
        let own = container.get(&["command"]).map(Draft::children).unwrap_or_default();
        words.extend(own.iter().map(|word| word.text_at(&[])));
    }
    words.extend(trainer.args().iter().map(|word| word.as_str()));
    let command = json!(["/bin/bash", "/etc/flux-config/entrypoint.sh", words.join(" ").trim()]);
    container.set("command", Draft::from_json(command, Source::Derived(policy.node())));
}
