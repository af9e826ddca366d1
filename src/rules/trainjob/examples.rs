//! Where the family's examples are set, and the runtimes that they use.

use crate::rules::example::{self, Example, Place};
use crate::rules::prelude::Kind;

/// The facts of a cluster whose one runtime is the one that the healthy TrainJob names.
macro_rules! runtime {
    ($policy:literal, $($job:expr),+) => {
        concat!(
            "runtimes:\n  cluster:\n    torch:\n      mlPolicy: ", $policy,
            "\n      template:\n        spec:\n          successPolicy: {operator: Any}\n          replicatedJobs:",
            $("\n            - ", $job),+
        )
    };
}

/// A replicated job with one container, and perhaps the label of a step.
macro_rules! job {
    ($name:literal, $(step: $step:literal,)? container: $container:literal) => {
        concat!(
            "name: ", $name, "\n              template:",
            $("\n                metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: ", $step, "}}",)?
            "\n                spec: {template: {spec: {containers: [{image: 'example.com/train:1', ", $container, "}]}}}"
        )
    };
}

pub const TORCH: &str = runtime!("{torch: {}}", job!("node", step: "trainer", container: "name: node"));
pub const TORCH_WITH_GPU: &str = runtime!(
    "{torch: {}, numNodes: 2}",
    job!("node", step: "trainer", container: "name: node, resources: {limits: {nvidia.com/gpu: 1}}")
);
pub const TORCH_WITH_ARGS: &str =
    runtime!("{torch: {}}", job!("node", step: "trainer", container: "name: node, args: [example.py]"));
pub const JAX: &str = runtime!("{jax: {}}", job!("node", step: "trainer", container: "name: node"));
pub const VOLCANO: &str = runtime!(
    "{torch: {}}\n      podGroupPolicy: {volcano: {}}",
    job!("node", step: "trainer", container: "name: node")
);
pub const FLUX: &str = runtime!("{flux: {}}", job!("node", step: "trainer", container: "name: node"));
pub const MPI: &str = runtime!(
    "{mpi: {}}",
    job!("node", container: "name: node"),
    job!("launcher", step: "trainer", container: "name: node")
);

pub const SPEC: Example = Example::at(example::TRAIN_JOB_SPEC);
pub const TRAINER: Example = Example::at(Place::new(Kind::TrainJob, "spec.trainer"));
pub const RUNTIME_SPEC: Example = Example::at(Place::new(Kind::ClusterTrainingRuntime, "spec"));
pub const RUNTIME_JOB: Example =
    Example::at(Place::new(Kind::ClusterTrainingRuntime, "spec.template.spec.replicatedJobs[0]"));
pub const RUNTIME_CONTAINER: Example = Example::at(Place::new(
    Kind::ClusterTrainingRuntime,
    "spec.template.spec.replicatedJobs[0].template.spec.template.spec.containers[0]",
));

/// Makes the healthy runtime one for MPI.
pub const AS_MPI_RUNTIME: &str = "
    spec:
      mlPolicy: {torch: null, mpi: {}}
      template:
        spec:
          successPolicy: {operator: All, targetReplicatedJobs: [launcher]}
          replicatedJobs:
            - name: launcher
              template:
                metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
                spec: {template: {spec: {containers: [{name: node, image: 'example.com/train:1'}]}}}
            - name: node
              template:
                spec: {template: {spec: {containers: [{name: node, image: 'example.com/train:1'}]}}}";
