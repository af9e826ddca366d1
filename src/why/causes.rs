//! The causes that `why` can give. They are rules so that `anteroom explain` knows them, but no review raises them.

use crate::rules::rule;

rule! {
    /// The workload, or a child of it, is suspended and no queue is going to resume it.
    ///
    /// A workload's own status says "Suspended" for this and for everything that Kueue does. A Pod with a scheduling
    /// gate counts too.
    pub static SUSPENDED = Warn "why/suspended",
}

rule! {
    /// Kueue has not admitted the workload yet.
    ///
    /// Other workloads use the quota, an admission check is pending, or the queue is on hold. The manifest needs no
    /// change.
    pub static QUEUED = Warn "why/queued",
}

rule! {
    /// Kueue can never admit the workload as it is.
    ///
    /// It needs more than the queue's whole quota, no flavor suits it, the queue does not cover one of its resources,
    /// an admission check has rejected it, or the queue does not exist.
    pub static NEVER_ADMITTED = Warn "why/never-admitted",
}

rule! {
    /// Kueue or the scheduler stopped the workload's Pods to make room for others.
    ///
    /// The scheduler's preemption shows only in an Event of the deleted Pod, and Events last about an hour.
    pub static PREEMPTED = Warn "why/preempted",
}

rule! {
    /// No controller acts on the workload.
    ///
    /// The operator, Kueue or a named scheduler is not running or does not watch the namespace, or `managedBy` names a
    /// controller that does not take the workload.
    pub static NO_OPERATOR = Warn "why/no-operator",
}

rule! {
    /// The operator's own validation refuses the workload.
    ///
    /// For a RayCluster and a RayCronJob, KubeRay says so only in an Event. `anteroom check` finds these mistakes
    /// before they are applied.
    pub static INVALID = Warn "why/invalid",
}

rule! {
    /// The workload's Pods, or another of its children, are refused.
    ///
    /// The usual reasons are a ResourceQuota, a LimitRange, Pod Security, a missing ServiceAccount or class, another
    /// webhook, and an invalid template. The operator keeps trying.
    pub static PODS_REFUSED = Warn "why/pods-refused",
}

rule! {
    /// No node has room for a Pod.
    ///
    /// The Pod is larger than any node, the workload is larger than the nodes together, or other Pods fill the nodes.
    /// The Pods that did start keep their accelerators meanwhile.
    pub static NO_ROOM = Warn "why/no-room",
}

rule! {
    /// A Pod's selector, affinity, tolerations or placement rule out every node.
    ///
    /// The selector may be one that Kueue or a configured default added. Naming the taint takes the right to list
    /// Nodes.
    pub static NO_MATCHING_NODE = Warn "why/no-matching-node",
}

rule! {
    /// The nodes that a Pod runs on, or could run on, are cordoned, lost or broken.
    ///
    /// The Pods of a lost node still say Running, and their RayCluster says ready.
    pub static NODE_DOWN = Warn "why/node-down",
}

rule! {
    /// A Pod's claim is missing or unbound, or its volume cannot be mounted.
    ///
    /// The reason is usually in an Event of the PersistentVolumeClaim, not of the Pod.
    pub static CLAIM = Warn "why/claim",
}

rule! {
    /// The workload names a Secret, ConfigMap, key, RayCluster or runtime that does not exist.
    ///
    /// The workload goes on by itself once the object is created, unless it has failed by then.
    pub static MISSING_REFERENCE = Warn "why/missing-reference",
}

rule! {
    /// A container's image cannot be pulled or run.
    ///
    /// The name is malformed, the registry does not have it, wants credentials or cannot be reached, or the image is
    /// for another processor.
    pub static IMAGE = Warn "why/image",
}

rule! {
    /// A container's or a job's command is not in the image, or is not executable.
    ///
    /// KubeRay runs `ray start` in each Ray container, so this includes an image without Ray.
    pub static COMMAND_NOT_FOUND = Warn "why/command-not-found",
}

rule! {
    /// A container, or a Ray job's driver, was killed for using too much memory.
    ///
    /// With `restartPolicy: OnFailure`, a Job deletes its Pods at its backoff limit, and the reason with them.
    /// `anteroom why --wait` keeps it.
    pub static OUT_OF_MEMORY = Warn "why/out-of-memory",
}

rule! {
    /// A program ended with an error.
    ///
    /// When one rank of a gang fails, the others fail on their lost connections. The rank that is named is the first
    /// whose log has an error of its own. Earlier attempts are deleted at once, so only `anteroom why --wait` can show
    /// their logs.
    pub static CRASHED = Warn "why/crashed",
}

rule! {
    /// A probe keeps a container from getting ready, or has it killed.
    ///
    /// Healthy starts fail a few probes too. A container that is not ready counts as starting until its probe's delay
    /// and failure threshold are used up, and as stuck after ten minutes.
    pub static PROBE = Warn "why/probe",
}

rule! {
    /// A Pod was evicted for its use of storage, for pressure on its node, or by a drain.
    ///
    /// KubeRay replaces the Pod at once and says that the cluster is ready. Only an Event is left.
    pub static EVICTED = Warn "why/evicted",
}

rule! {
    /// A deadline of the workload, of one of its Jobs or Pods, or of Kueue has passed.
    ///
    /// If Events still show what kept the workload from running, that cause comes first.
    pub static DEADLINE = Warn "why/deadline",
}

rule! {
    /// A replicated job waits for another, which is running.
    ///
    /// If the other one is stuck, its cause is given instead.
    pub static DEPENDS_ON = Warn "why/depends-on",
}

rule! {
    /// A RayJob's cluster runs, and its job has not been submitted.
    ///
    /// The RayJob may say Running all the same. If the submitter's Pod is stuck, its cause is given instead.
    pub static NOT_SUBMITTED = Warn "why/not-submitted",
}

rule! {
    /// A Ray task, actor, driver or Serve replica asks for resources that no node of the cluster has.
    ///
    /// Every Kubernetes object looks healthy. Only the submitter's log or the Serve application's status shows it.
    pub static RAY_DEMAND = Warn "why/ray-demand",
}

rule! {
    /// A Serve application fails to deploy, or is unhealthy.
    ///
    /// During an upgrade this can hold for the new cluster while the old one still serves.
    pub static SERVE_FAILED = Warn "why/serve-failed",
}

rule! {
    /// The workload was deleted, and a finalizer keeps it from going.
    ///
    /// Its status is stale. For a cluster with Redis, the Pod that cleans up may be the cause.
    pub static FINALIZER = Warn "why/finalizer",
}
