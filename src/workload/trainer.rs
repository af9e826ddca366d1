//! What Kubeflow Trainer 2.3 reads from a TrainJob and its runtime, besides the JobSet that it builds.

use crate::model::kinds::{Initializer, MlPolicy, RuntimeRef, TrainJobSpec, TrainingRuntimeSpec};
use crate::model::{Field, Kind, Node, Opaque};

/// On a Job template, this label says which block of a TrainJob applies to the Job.
pub const STEP_LABEL: &str = "trainer.kubeflow.org/trainjob-ancestor-step";
/// The name of the container that trains, and the name that Trainer expects of its replicated job.
pub const NODE: &str = "node";
/// The replicated job that runs `mpirun`.
pub const LAUNCHER: &str = "launcher";
/// The volume into which the initializers download.
pub const INITIALIZER_VOLUME: &str = "initializer";
pub const STORAGE_URI: &str = "STORAGE_URI";
pub const FLUX_INSTALLER: &str = "flux-installer";
/// The most JSON values allowed in each of a TrainJob, a runtime, and the parts that the merge repeats in every job.
/// Real objects have a few hundred.
pub const MAX_MERGED_VALUES: usize = 20_000;

/// The CRD's limits on the targets of torch's `envInjection` and, below, on the containers of each target.
pub const MAX_INJECTION_TARGETS: usize = 16;
pub const MAX_INJECTED_CONTAINERS: usize = 8;

/// A TrainJob with its runtime, or a runtime alone.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// The TrainJob's spec. It is not set when a runtime is checked alone.
    pub job: TrainJobSpec<'a>,
    pub runtime: Runtime<'a>,
    /// How many processes Trainer asks for on each node. `None` if it leaves that to the framework.
    pub processes_per_node: Option<i64>,
}

#[derive(Clone, Copy)]
pub enum Runtime<'a> {
    Known(TrainingRuntimeSpec<'a>),
    /// The cluster has no runtime with the name in `runtimeRef`.
    Missing,
    Unknown,
    /// The runtime was not merged, since the result would exceed [`MAX_MERGED_VALUES`].
    TooLarge,
}

/// A value of the [`STEP_LABEL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Trainer,
    Dataset,
    Model,
}

impl Step {
    pub const ALL: [Self; 3] = [Self::Trainer, Self::Dataset, Self::Model];
    pub const INITIALIZERS: [Self; 2] = [Self::Dataset, Self::Model];

    pub fn from_label(label: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|step| step.label() == label)
    }

    pub const fn label(self) -> &'static str {
        match self {
            Self::Trainer => "trainer",
            Self::Dataset => "dataset-initializer",
            Self::Model => "model-initializer",
        }
    }

    /// The container to which the step's block applies. Trainer expects the replicated job to have this name too.
    pub const fn container(self) -> &'static str {
        match self {
            Self::Trainer => NODE,
            Self::Dataset | Self::Model => self.label(),
        }
    }

    /// The step's block of `spec.initializer`, if it is set.
    pub fn initializer(self, job: TrainJobSpec<'_>) -> Option<Initializer<'_>> {
        match self {
            Self::Trainer => None,
            Self::Dataset => job.initializer().dataset().if_set(),
            Self::Model => job.initializer().model().if_set(),
        }
    }
}

/// What a runtime's `mlPolicy` sets the Pods up for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    Torch,
    Mpi,
    Jax,
    XgBoost,
    Flux,
}

impl Framework {
    pub const ALL: [Self; 5] = [Self::Torch, Self::Mpi, Self::Jax, Self::XgBoost, Self::Flux];

    pub fn of(policy: MlPolicy<'_>) -> Option<Self> {
        Self::ALL.into_iter().find(|framework| framework.is_set_in(policy))
    }

    pub fn is_set_in(self, policy: MlPolicy<'_>) -> bool {
        Opaque::view(self.field(policy)).is_set()
    }

    pub fn field(self, policy: MlPolicy<'_>) -> Node<'_> {
        policy.node().child(self.key())
    }

    /// The framework's key in `mlPolicy`.
    pub const fn key(self) -> &'static str {
        match self {
            Self::Torch => "torch",
            Self::Mpi => "mpi",
            Self::Jax => "jax",
            Self::XgBoost => "xgboost",
            Self::Flux => "flux",
        }
    }

    /// The variables that Trainer adds to the trainer's container.
    pub const fn variables(self) -> &'static [&'static str] {
        match self {
            Self::Torch => &["PET_NNODES", "PET_NPROC_PER_NODE", "PET_NODE_RANK", "PET_MASTER_ADDR", "PET_MASTER_PORT"],
            Self::Mpi => &[
                "OMPI_MCA_orte_default_hostfile",
                "OMPI_MCA_orte_keep_fqdn_hostnames",
                "OMPI_MCA_orte_set_default_slots",
                "OMPI_MCA_plm_rsh_args",
            ],
            Self::Jax => &["JAX_NUM_PROCESSES", "JAX_PROCESS_ID", "JAX_COORDINATOR_ADDRESS"],
            Self::XgBoost => &["DMLC_TRACKER_URI", "DMLC_TRACKER_PORT", "DMLC_TASK_ID", "DMLC_NUM_WORKER"],
            Self::Flux => &[],
        }
    }
}

/// The kind of runtime that `reference` names. `None` if Trainer does not know it.
pub fn runtime_kind(reference: RuntimeRef<'_>) -> Option<Kind> {
    let default = Kind::ClusterTrainingRuntime;
    let group = reference.api_group().get().unwrap_or(default.group());
    let name = reference.kind().get().unwrap_or(default.name());
    Kind::RUNTIMES.into_iter().find(|kind| kind.group() == group && kind.name() == name)
}

/// Whether the TrainJob's command is the one for which Trainer picks a torchtune recipe.
pub fn runs_torchtune(job: TrainJobSpec<'_>) -> bool {
    job.trainer().command().iter().map(|word| word.as_str()).eq(["tune", "run"])
}
