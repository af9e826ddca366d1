//! A training runtime alone: the JobSet that Trainer would build from it, less what a TrainJob supplies.

use super::{Lowered, jobset, merge};
use crate::model::Field;
use crate::model::kinds::{TrainJobSpec, TrainingRuntime};
use crate::workload::Unknown;
use crate::workload::trainer::{NODE, Runtime, STEP_LABEL, Step, Training};

pub(super) fn lower(runtime: TrainingRuntime<'_>) -> Lowered<'_> {
    // The key does not exist in any runtime, which gives a TrainJob spec in which every field is absent.
    let job = TrainJobSpec::view(runtime.node().child("(no TrainJob)"));
    let mut training = Training { job, runtime: Runtime::Known(runtime.spec()), processes_per_node: None };
    let mut lowered = match merge::runtime_alone(runtime.spec(), job) {
        Some(jobset) => jobset::lower(Field::view(runtime.node().build(&jobset, None).object)),
        None => {
            training.runtime = Runtime::TooLarge;
            Lowered::default()
        }
    };

    let has_mpi = runtime.spec().ml_policy().mpi().is_set();
    for group in &mut lowered.groups {
        let is_trainer =
            group.jobs.is_some_and(|jobs| jobs.metadata().labels().at(STEP_LABEL) == Step::Trainer.label());
        let takes_node_count = if has_mpi { group.name == NODE } else { is_trainer };
        group.unknown = Unknown { count: takes_node_count, variables: true, volumes: true };
    }
    Lowered { training: Some(training), is_template: true, is_partial: true, ..lowered }
}
