//! The kinds that anteroom judges.

use std::fmt;

use crate::model::release::Operator;
use crate::model::view::field::Field;
use crate::model::view::schema::Schema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    RayCluster,
    RayJob,
    RayService,
    RayCronJob,
    JobSet,
    TrainJob,
    TrainingRuntime,
    ClusterTrainingRuntime,
}

impl Kind {
    /// The kinds of workload, for which the webhook is called.
    pub const ALL: [Self; 6] =
        [Self::RayCluster, Self::RayJob, Self::RayService, Self::RayCronJob, Self::JobSet, Self::TrainJob];
    /// The templates that TrainJobs refer to. They run nothing themselves, and are judged only as files.
    pub const RUNTIMES: [Self; 2] = [Self::ClusterTrainingRuntime, Self::TrainingRuntime];

    /// The kind of a workload with this API group and `kind`, whatever its version.
    pub fn find(group: &str, name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name && kind.group() == group)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::RayCluster => "RayCluster",
            Self::RayJob => "RayJob",
            Self::RayService => "RayService",
            Self::RayCronJob => "RayCronJob",
            Self::JobSet => "JobSet",
            Self::TrainJob => "TrainJob",
            Self::TrainingRuntime => "TrainingRuntime",
            Self::ClusterTrainingRuntime => "ClusterTrainingRuntime",
        }
    }

    pub const fn plural(self) -> &'static str {
        match self {
            Self::RayCluster => "rayclusters",
            Self::RayJob => "rayjobs",
            Self::RayService => "rayservices",
            Self::RayCronJob => "raycronjobs",
            Self::JobSet => "jobsets",
            Self::TrainJob => "trainjobs",
            Self::TrainingRuntime => "trainingruntimes",
            Self::ClusterTrainingRuntime => "clustertrainingruntimes",
        }
    }

    pub const fn operator(self) -> Operator {
        match self {
            Self::RayCluster | Self::RayJob | Self::RayService | Self::RayCronJob => Operator::KubeRay,
            Self::JobSet => Operator::JobSet,
            Self::TrainJob | Self::TrainingRuntime | Self::ClusterTrainingRuntime => Operator::Trainer,
        }
    }

    pub fn is_namespaced(self) -> bool {
        self != Self::ClusterTrainingRuntime
    }

    /// Whether the mutating webhook is called for it. A TrainJob's Pods get their defaults through its JobSet.
    pub const fn is_mutated(self) -> bool {
        match self {
            Self::RayCluster | Self::RayJob | Self::RayService | Self::RayCronJob | Self::JobSet => true,
            Self::TrainJob | Self::TrainingRuntime | Self::ClusterTrainingRuntime => false,
        }
    }

    pub const fn group(self) -> &'static str {
        match self {
            Self::RayCluster | Self::RayJob | Self::RayService | Self::RayCronJob => "ray.io",
            Self::JobSet => "jobset.x-k8s.io",
            Self::TrainJob | Self::TrainingRuntime | Self::ClusterTrainingRuntime => "trainer.kubeflow.org",
        }
    }

    /// The stored version, to which the API server converts every other before it calls a webhook.
    pub const fn version(self) -> &'static str {
        match self {
            Self::RayCluster | Self::RayJob | Self::RayService | Self::RayCronJob => "v1",
            Self::JobSet => "v1alpha2",
            Self::TrainJob | Self::TrainingRuntime | Self::ClusterTrainingRuntime => "v1alpha1",
        }
    }

    pub fn api_version(self) -> String {
        format!("{}/{}", self.group(), self.version())
    }

    pub const fn schema(self) -> &'static Schema {
        match self {
            Self::RayCluster => super::RayCluster::SCHEMA,
            Self::RayJob => super::RayJob::SCHEMA,
            Self::RayService => super::RayService::SCHEMA,
            Self::RayCronJob => super::RayCronJob::SCHEMA,
            Self::JobSet => super::JobSet::SCHEMA,
            Self::TrainJob => super::TrainJob::SCHEMA,
            Self::TrainingRuntime | Self::ClusterTrainingRuntime => super::TrainingRuntime::SCHEMA,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
