//! The five kinds of workload.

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
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::RayCluster, Self::RayJob, Self::RayService, Self::RayCronJob, Self::JobSet];

    /// The kind of an object with this API group and `kind`, whatever its version.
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
        }
    }

    pub const fn plural(self) -> &'static str {
        match self {
            Self::RayCluster => "rayclusters",
            Self::RayJob => "rayjobs",
            Self::RayService => "rayservices",
            Self::RayCronJob => "raycronjobs",
            Self::JobSet => "jobsets",
        }
    }

    pub const fn operator(self) -> Operator {
        match self {
            Self::JobSet => Operator::JobSet,
            _ => Operator::KubeRay,
        }
    }

    pub const fn group(self) -> &'static str {
        match self {
            Self::RayCluster | Self::RayJob | Self::RayService | Self::RayCronJob => "ray.io",
            Self::JobSet => "jobset.x-k8s.io",
        }
    }

    /// The stored version, to which the API server converts every other before it calls a webhook.
    pub const fn version(self) -> &'static str {
        match self {
            Self::RayCluster | Self::RayJob | Self::RayService | Self::RayCronJob => "v1",
            Self::JobSet => "v1alpha2",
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
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
