//! What is kept of the cluster's objects. Fields are named as the API names them.

mod pod;

use std::collections::BTreeMap;
use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

pub use self::pod::{ContainerStatus, Pod, Probe, Terminated};
use crate::facts::Resources;
use crate::facts::kueue::Taint;
use crate::model::Kind;

pub type Job = Object<JobSpec, JobStatus>;
pub type Node = Object<NodeSpec, NodeStatus>;
pub type Claim = Object<ClaimSpec, ClaimStatus>;
pub type Deployment = Object<DeploymentSpec, DeploymentStatus>;
/// Kueue's `Workload`, which stands for one workload in a queue.
pub type QueueEntry = Object<QueueEntrySpec, QueueEntryStatus>;

/// Declares structs that are read from camelCase JSON in which any field may be missing.
macro_rules! api_structs {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $item
    )*};
}

use api_structs;

/// One of the kinds that anteroom judges.
#[derive(Debug)]
pub struct StoredWorkload {
    pub kind: Kind,
    pub meta: Metadata,
    /// Its own `spec.suspend`.
    pub is_suspended: bool,
    /// `None` until a controller has written one.
    pub status: Option<WorkloadStatus>,
    /// The whole object. As text it takes a tenth of the memory of a tree.
    pub json: String,
}

api_structs! {
    pub struct Object<Spec, Status> {
        #[serde(rename = "metadata")]
        pub meta: Metadata,
        pub spec: Spec,
        pub status: Status,
    }

    pub struct Metadata {
        /// Copied from the object, so that metadata alone identifies it.
        pub kind: String,
        pub namespace: String,
        pub name: String,
        pub uid: String,
        pub generation: i64,
        pub creation_timestamp: Timestamp,
        pub deletion_timestamp: Option<Timestamp>,
        pub deletion_grace_period_seconds: i64,
        pub finalizers: Vec<String>,
        pub labels: BTreeMap<String, String>,
        pub owner_references: Vec<Reference>,
    }

    pub struct Reference {
        pub kind: String,
        pub name: String,
        pub uid: String,
        pub controller: bool,
        /// For an Event about a container, `spec.containers{NAME}`.
        pub field_path: String,
    }

    pub struct Condition {
        #[serde(rename = "type")]
        pub type_: String,
        pub status: String,
        pub reason: String,
        pub message: String,
        pub last_transition_time: Timestamp,
    }

    pub struct Event {
        #[serde(rename = "metadata")]
        pub meta: Metadata,
        #[serde(alias = "regarding")]
        pub involved_object: Reference,
        #[serde(rename = "type")]
        pub type_: String,
        pub reason: String,
        #[serde(alias = "note")]
        pub message: String,
        count: i64,
        first_timestamp: Option<Timestamp>,
        last_timestamp: Option<Timestamp>,
        event_time: Option<Timestamp>,
        series: EventSeries,
    }

    struct EventSeries {
        count: i64,
        last_observed_time: Option<Timestamp>,
    }

    /// The status fields of all workload kinds. One struct suffices, since no two kinds use a name differently.
    pub struct WorkloadStatus {
        pub conditions: Conditions,
        /// Set only for a JobSet.
        pub restarts: i64,
        /// The fields from here to `ray_cluster_name` are set only for a RayJob.
        pub job_deployment_status: String,
        pub job_status: String,
        pub reason: String,
        pub message: String,
        pub failed: i64,
        pub start_time: Option<Timestamp>,
        pub end_time: Option<Timestamp>,
        pub ray_cluster_name: String,
        /// This field and the next are set only for a RayService.
        pub active_service_status: ServeStatus,
        pub pending_service_status: ServeStatus,
        /// Set only for a RayCronJob.
        pub last_schedule_time: Option<Timestamp>,
    }

    pub struct ServeStatus {
        pub ray_cluster_name: String,
        pub application_statuses: BTreeMap<String, ApplicationStatus>,
    }

    /// The status of a Serve application, or of one of its deployments.
    pub struct ApplicationStatus {
        pub status: String,
        pub message: String,
        pub serve_deployment_statuses: BTreeMap<String, ApplicationStatus>,
    }

    pub struct JobSpec {
        pub suspend: bool,
        pub parallelism: Option<i64>,
        pub completions: Option<i64>,
    }

    pub struct JobStatus {
        pub conditions: Conditions,
        pub start_time: Option<Timestamp>,
        pub succeeded: i64,
        pub failed: i64,
        pub failed_indexes: String,
    }

    pub struct NodeSpec {
        pub unschedulable: bool,
        pub taints: Vec<Taint>,
    }

    pub struct NodeStatus {
        pub allocatable: Resources,
        pub conditions: Conditions,
    }

    pub struct ClaimSpec {
        pub storage_class_name: String,
    }

    pub struct ClaimStatus {
        pub phase: String,
    }

    pub struct DeploymentSpec {
        pub replicas: i64,
    }

    pub struct DeploymentStatus {
        pub ready_replicas: i64,
    }

    pub struct QueueEntrySpec {
        pub queue_name: String,
        pub active: Option<bool>,
    }

    pub struct QueueEntryStatus {
        pub conditions: Conditions,
        pub admission: Option<Admission>,
        pub admission_checks: Vec<AdmissionCheck>,
    }

    pub struct Admission {
        pub cluster_queue: String,
        pub pod_set_assignments: Vec<PodSetAssignment>,
    }

    pub struct PodSetAssignment {
        /// Maps each resource name to the ResourceFlavor that Kueue assigned.
        pub flavors: BTreeMap<String, String>,
    }

    pub struct AdmissionCheck {
        pub name: String,
        pub state: String,
        pub message: String,
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Conditions(Vec<Condition>);

impl Conditions {
    pub fn get(&self, type_: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.type_ == type_)
    }

    pub fn if_true(&self, type_: &str) -> Option<&Condition> {
        self.get(type_).filter(|condition| condition.status == "True")
    }

    /// The condition `type_`, if it is present and its status is `False` or `Unknown`.
    pub fn if_false(&self, type_: &str) -> Option<&Condition> {
        self.get(type_).filter(|condition| condition.status != "True")
    }

    pub fn is_true(&self, type_: &str) -> bool {
        self.if_true(type_).is_some()
    }
}

impl Metadata {
    /// The value of the label `key`, or an empty string if there is no such label.
    pub fn label(&self, key: &str) -> &str {
        self.labels.get(key).map_or("", String::as_str)
    }

    /// The controller, or else the first owner.
    pub fn owner(&self) -> Option<&Reference> {
        self.owner_references.iter().find(|owner| owner.controller).or(self.owner_references.first())
    }

    /// When its deletion was asked for. `deletionTimestamp` itself is the end of the grace period.
    pub fn deleted_at(&self) -> Option<Timestamp> {
        self.deletion_timestamp?.checked_sub(SignedDuration::from_secs(self.deletion_grace_period_seconds)).ok()
    }
}

impl fmt::Display for Metadata {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

impl Reference {
    /// Whether this refers to `object` and not to an earlier object of the same name. A missing UID matches any.
    pub fn has_uid_of(&self, object: &Metadata) -> bool {
        self.uid.is_empty() || object.uid.is_empty() || self.uid == object.uid
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

impl Event {
    pub fn is_warning(&self) -> bool {
        self.type_ == "Warning"
    }

    pub fn first_time(&self) -> Timestamp {
        self.first_timestamp.or(self.event_time).or(self.last_timestamp).unwrap_or(self.meta.creation_timestamp)
    }

    pub fn last_time(&self) -> Timestamp {
        self.series.last_observed_time.or(self.last_timestamp).unwrap_or_else(|| self.first_time())
    }

    pub fn count(&self) -> i64 {
        self.count.max(self.series.count).max(1)
    }

    /// The name of the container that the Event is about, or an empty string.
    pub fn container(&self) -> &str {
        let inside = self.involved_object.field_path.split_once('{');
        inside.map_or("", |(_, name)| name.trim_end_matches('}'))
    }
}

impl StoredWorkload {
    pub fn condition_if_true(&self, type_: &str) -> Option<&Condition> {
        self.status.as_ref()?.conditions.if_true(type_)
    }
}

impl Job {
    /// The condition that says the Job has failed. `FailureTarget` is set first, while its Pods are still stopping.
    pub fn failure(&self) -> Option<&Condition> {
        self.status.conditions.if_true("FailureTarget").or(self.status.conditions.if_true("Failed"))
    }

    pub fn has_succeeded(&self) -> bool {
        self.status.conditions.is_true("Complete") || self.status.conditions.is_true("SuccessCriteriaMet")
    }

    /// How many Pods it should have running now.
    pub fn wanted_pods(&self) -> i64 {
        let parallelism = self.spec.parallelism.unwrap_or(1);
        match self.spec.completions {
            _ if self.has_succeeded() || self.failure().is_some() => 0,
            Some(completions) => parallelism.min(completions.saturating_sub(self.status.succeeded)),
            // A work queue starts no more Pods once one has succeeded.
            None if self.status.succeeded > 0 => 0,
            None => parallelism,
        }
    }
}
