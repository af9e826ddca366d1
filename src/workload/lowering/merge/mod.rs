//! How Kubeflow Trainer 2.3 builds a JobSet from a runtime and a TrainJob, step by step and in Trainer's order.
//!
//! This follows `pkg/runtime/core/trainingruntime.go` and the plugins beside it, quirks included, since the quirks are
//! what users need to hear of.

mod frameworks;
mod jobs;
mod mpi;
mod patches;
mod stand_in;

use self::jobs::{container_mut, step_of, upsert, upsert_written_variables, variable};
use crate::model::document::{Draft, Source, Value};
use crate::model::kinds::{Initializer, MlPolicy, TrainJob, TrainJobSpec, TrainerSpec, TrainingRuntimeSpec};
use crate::model::{Field, Node};
use crate::workload::trainer::{MAX_MERGED_VALUES, NODE, STORAGE_URI, Step};

/// The limit on the text that the merge repeats in every job.
const MAX_REPEATED_BYTES: usize = 4 << 20;
/// Roughly how many values Trainer itself adds to one job.
const ADDED_VALUES: usize = 64;
/// The placeholder for the TrainJob's name when a runtime is checked without a TrainJob.
const STAND_IN_NAME: &str = "job";

pub(super) struct Merged<'a> {
    pub jobset: Draft<'a>,
    pub processes_per_node: Option<i64>,
}

/// The inputs of the merge.
#[derive(Clone, Copy)]
struct Merge<'a> {
    /// The name of the TrainJob, which the JobSet gets too.
    name: &'a str,
    job: TrainJobSpec<'a>,
    trainer: TrainerSpec<'a>,
    /// `None` if the runtime is unknown.
    runtime: Option<TrainingRuntimeSpec<'a>>,
}

/// Merges a TrainJob with its runtime. Like `job_alone` and `runtime_alone`, it returns `None` if the result would be
/// too large.
pub(super) fn job_and_runtime<'a>(
    job: TrainJob<'a>,
    runtime: TrainingRuntimeSpec<'a>,
    name: &'a str,
) -> Option<Merged<'a>> {
    let merge = Merge::new(job.spec(), Some(runtime), name)?;
    let mut merged = merge.apply(copy_template(runtime));
    identify_as(job, &mut merged.jobset);
    Some(merged)
}

/// Merges the TrainJob with a stand-in for its runtime.
pub(super) fn job_alone<'a>(job: TrainJob<'a>, name: &'a str) -> Option<Draft<'a>> {
    let merge = Merge::new(job.spec(), None, name)?;
    let mut jobset = merge.apply(stand_in::runtime_template(job.spec())).jobset;
    stand_in::assume_runtime_completes(&mut jobset);
    identify_as(job, &mut jobset);
    Some(jobset)
}

/// Builds the JobSet of a runtime without a TrainJob. `no_job` is a TrainJob spec in which every field is absent.
pub(super) fn runtime_alone<'a>(runtime: TrainingRuntimeSpec<'a>, no_job: TrainJobSpec<'a>) -> Option<Draft<'a>> {
    let merge = Merge::new(no_job, Some(runtime), STAND_IN_NAME)?;
    let mut jobset = merge.apply(copy_template(runtime)).jobset;
    stand_in::assume_job_completes(&mut jobset);
    Some(jobset)
}

/// Copies the runtime's JobSet template. Of the template's metadata, Trainer keeps only the labels and the annotations.
fn copy_template(runtime: TrainingRuntimeSpec<'_>) -> Draft<'_> {
    let mut jobset = Draft::copy(runtime.template().node());
    jobset.entry("metadata").fields().retain(|field| matches!(field.key(), "labels" | "annotations"));
    jobset.entry("spec").remove("suspend");
    jobset
}

/// Gives the JobSet the TrainJob's name, namespace and `suspend`.
fn identify_as<'a>(job: TrainJob<'a>, jobset: &mut Draft<'a>) {
    let metadata = job.metadata();
    for field in [metadata.name(), metadata.generate_name(), metadata.namespace()] {
        jobset.entry("metadata").set(field.node().key(), Draft::copy(field.node()));
    }
    jobset.entry("spec").set("suspend", Draft::copy(job.spec().suspend().node()));
    jobset.source = Source::Derived(job.spec().runtime_ref().node());
}

impl<'a> Merge<'a> {
    /// `None` if the result would be too large.
    fn new(job: TrainJobSpec<'a>, runtime: Option<TrainingRuntimeSpec<'a>>, name: &'a str) -> Option<Self> {
        let values = |node: Node<'_>| node.extent().len();
        let runtime_values = runtime.map_or(0, |runtime| values(runtime.node()));
        if values(job.node()) > MAX_MERGED_VALUES || runtime_values > MAX_MERGED_VALUES {
            return None;
        }

        let own_jobs = runtime.map_or(Step::ALL.len(), |runtime| runtime.template().spec().replicated_jobs().len());
        let jobs = own_jobs + job.runtime_patches().iter().map(|patch| patch.jobs().len()).sum::<usize>();
        let mut repeated = vec![job.trainer().node(), job.initializer().node()];
        repeated.extend(runtime.map(|runtime| runtime.ml_policy().node()));
        let repeated_values = ADDED_VALUES + repeated.iter().copied().map(values).sum::<usize>();
        let repeated_bytes: usize = repeated.into_iter().flat_map(Node::descendants).map(text_length).sum();
        if jobs * repeated_values > MAX_MERGED_VALUES || jobs * repeated_bytes > MAX_REPEATED_BYTES {
            return None;
        }
        Some(Self { name, job, trainer: job.trainer(), runtime })
    }

    fn policy(self) -> Option<MlPolicy<'a>> {
        self.runtime?.ml_policy().if_set()
    }

    fn apply(self, mut jobset: Draft<'a>) -> Merged<'a> {
        patches::apply(self.job.runtime_patches(), &mut jobset);
        let Some(jobs) = jobset.get_mut(&["spec", "replicatedJobs"]).map(Draft::children_mut) else {
            return Merged { jobset, processes_per_node: None };
        };
        let resources = frameworks::counted_resources(self, jobs);
        for job in jobs.iter_mut() {
            self.set_default_count(job);
            self.merge_resources(job);
        }
        let processes_per_node = frameworks::apply(self, resources, jobs);
        for job in jobs {
            self.apply_step(job);
            self.join_pod_group(job);
        }
        Merged { jobset, processes_per_node }
    }

    /// Sets the job's number of Pods from the runtime. `trainer.numNodes` may override the number later.
    fn set_default_count(self, job: &mut Draft<'a>) {
        let (count, source) = match self.policy() {
            Some(policy) if step_of(job) == Some(Step::Trainer) => {
                (policy.num_nodes().get(), Source::Derived(policy.num_nodes().node()))
            }
            _ => {
                let parallelism = job.entry_at(&["template", "spec", "parallelism"]);
                (parallelism.as_integer(), parallelism.source)
            }
        };
        jobs::set_count(job, count.unwrap_or(1).max(1), source);
    }

    /// Whether `job` holds the MPI workers, and `runLauncherAsNode` makes the launcher one of the nodes too.
    fn is_beside_launcher(self, job: &Draft<'_>) -> bool {
        jobs::name(job) == NODE && self.policy().is_some_and(|policy| policy.mpi().run_launcher_as_node().is_true())
    }

    fn merge_resources(self, job: &mut Draft<'a>) {
        let Some(wanted) = self.trainer.resources_per_node().if_set() else { return };
        let has_policy = self.runtime.is_none() || self.policy().is_some();
        if !(has_policy && step_of(job) == Some(Step::Trainer) || self.is_beside_launcher(job)) {
            return;
        }
        let Some(container) = container_mut(job, NODE) else { return };
        let resources = container.entry("resources");
        resources.remove("claims");
        for amounts in [wanted.limits(), wanted.requests()] {
            if amounts.is_set() {
                let merged = resources.entry(amounts.node().key());
                patches::merge_map(merged, amounts.node());
                patches::attribute(merged, amounts.node());
            }
        }
        patches::attribute(resources, wanted.node());
    }

    /// Applies the TrainJob's `trainer` or `initializer` block to `job`, as the job's step label selects.
    fn apply_step(self, job: &mut Draft<'a>) {
        let step = step_of(job);
        // Trainer leaves a 0 out when it writes the JobSet, and the API server then makes it 1.
        if step.is_some() || job.get(&["replicas"]).and_then(Draft::as_integer) == Some(0) {
            let source = job.entry("replicas").source;
            job.set("replicas", Draft::integer(1, source));
        }
        if let Some(step) = step {
            match (container_mut(job, step.container()), step.initializer(self.job)) {
                (Some(container), Some(initializer)) => apply_initializer(initializer, container),
                (Some(container), None) if step == Step::Trainer => self.replace_program(container),
                _ => {}
            }
        }
        if (step == Some(Step::Trainer) || self.is_beside_launcher(job))
            && let Some(container) = container_mut(job, NODE)
        {
            upsert_written_variables(container, self.trainer.env());
        }
    }

    fn replace_program(self, container: &mut Draft<'a>) {
        let image = self.trainer.image();
        // If neither the runtime nor the TrainJob names an image, the missing image is reported on the TrainJob.
        if image.is_set()
            || (self.trainer.is_set() && !container.is_placeholder() && container.get(&["image"]).is_none())
        {
            container.set("image", Draft::copy(image.node()));
        }
        if let Some(flux) = self.policy().and_then(|policy| policy.flux().if_set()) {
            return frameworks::wrap_in_flux(self.trainer, flux, container);
        }
        for words in [self.trainer.command(), self.trainer.args()] {
            if words.is_set() {
                container.set(words.node().key(), Draft::copy(words.node()));
            }
        }
    }

    fn join_pod_group(self, job: &mut Draft<'a>) {
        let Some(policy) = self.runtime.and_then(|runtime| runtime.pod_group_policy().if_set()) else { return };
        let markers = [
            (policy.coscheduling().is_set(), "labels", "scheduling.x-k8s.io/pod-group"),
            (policy.volcano().is_set(), "annotations", "scheduling.k8s.io/group-name"),
        ];
        for (is_used, map, key) in markers {
            if is_used {
                let map = job.entry_at(&["template", "spec", "template", "metadata", map]);
                map.set(key, Draft::text(self.name, Source::Placeholder));
            }
        }
    }
}

fn apply_initializer<'a>(initializer: Initializer<'a>, container: &mut Draft<'a>) {
    if let Some(uri) = initializer.storage_uri().if_set() {
        let uri_variable = variable(STORAGE_URI, Draft::copy(uri.node()), Source::Derived(uri.node()));
        upsert(container.entry("env"), "name", uri_variable);
    }
    upsert_written_variables(container, initializer.env());
    if let Some(secret) = initializer.secret_ref().if_set() {
        let source = Draft::object([("secretRef", Draft::copy(secret.node()))], Source::Derived(secret.node()));
        container.entry("envFrom").items().push(source);
    }
}

fn text_length(node: Node<'_>) -> usize {
    node.key().len() + if let Value::String(text) = node.value() { text.len() } else { 0 }
}
