//! The table of what differs between the operators' releases.
//!
//! Code asks `target.has(Behaviour::X)` and never names a version. Feature gates have their own table, in `facts`.

use super::{Operator, Release, Version, jobset, kuberay, kueue};

/// A row is `Name: first release, [until last release,] "upstream function or type";`.
macro_rules! behaviours {
    ($($(#[doc = $doc:literal])+ $name:ident: $first:expr, $(until $last:expr,)? $upstream:literal;)*) => {
        /// Something that only some of an operator's known releases do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Behaviour {
            $($(#[doc = $doc])+ $name),*
        }

        impl Behaviour {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The first release that has it, or the oldest known one if it is older.
            pub const fn first(self) -> Release {
                match self {
                    $(Self::$name => $first),*
                }
            }

            /// The last minor release that has it. `None` if the newest one still does.
            pub fn last(self) -> Option<Release> {
                match self {
                    $(Self::$name => None$(.or(Some($last)))?),*
                }
            }

            /// The function or type in the operator's source to read again for a new release.
            pub const fn upstream(self) -> &'static str {
                match self {
                    $(Self::$name => $upstream),*
                }
            }
        }
    };
}

behaviours! {
    // KubeRay: RayCluster

    /// The default probes ask ports 52365 and 8265, whatever `rayStartParams` says.
    FixedProbePorts: kuberay(1, 4), until kuberay(1, 5), "initLivenessAndReadinessProbe";
    /// The head Pod keeps the `metadata.name` of its template.
    HeadPodKeepsName: kuberay(1, 4).with_patch(2), "DefaultHeadPodTemplate";
    /// A group has the field `labels`, and may not have the start parameter of that name.
    GroupLabels: kuberay(1, 5), "validateRayGroupLabels";
    /// A group has the field `resources`.
    GroupResources: kuberay(1, 5), "validateRayGroupResources";
    /// `RAY_enable_autoscaler_v2` is rejected while autoscaling is off.
    ValidatesAutoscalerVariable: kuberay(1, 5), "ValidateRayClusterSpec";
    /// `authOptions` turns on token authentication.
    TokenAuth: kuberay(1, 5).with_patch(1), "IsAuthEnabled";
    /// `authOptions.secretName` names the Secret that holds the token.
    AuthSecretName: kuberay(1, 6), "reconcileAuthSecret";
    /// `authOptions.enableK8sTokenAuth` has Kubernetes check the tokens.
    KubernetesTokenAuth: kuberay(1, 6), "IsK8sAuthEnabled";
    /// A RayCluster has an `upgradeStrategy`.
    ClusterUpgradeStrategy: kuberay(1, 6), "ValidateRayClusterUpgradeOptions";
    /// `minReplicas` and `maxReplicas` are rejected if they are negative or in the wrong order.
    ValidatesReplicaBounds: kuberay(1, 6), "ValidateRayClusterSpec";
    /// `idleTimeoutSeconds` is rejected if it is negative, or on a group without autoscaler v2.
    ValidatesIdleTimeout: kuberay(1, 6), "validateWorkerGroupIdleTimeout";
    /// No `/dev/shm` volume is added to a group that has the start parameter `plasma-directory`.
    PlasmaDirectorySkipsSharedMemory: kuberay(1, 6), "BuildPod";
    /// From `rayVersion` 2.53, the default probes are HTTP requests to one endpoint.
    HttpProbes: kuberay(1, 6), "supportsUnifiedHealthCheck";
    /// Ports named `serve-*` go into the Serve Service, as well as the one named `serve`.
    SeveralServePorts: kuberay(1, 6), "isServingPort";
    /// A Pod spec has the field `workloadRef` of Kubernetes 1.35.
    RayPodWorkloadRef: kuberay(1, 6), until kuberay(1, 6), "PodSpec";
    /// The variable `KUBERAY_GEN_AUTOSCALER_START_CMD` is reserved.
    ReservesAutoscalerCommand: kuberay(1, 7), "ValidateRayClusterSpec";
    /// A worker group has a `priority`.
    GroupPriority: kuberay(1, 7), "validateWorkerGroupPriority";
    /// The start parameter `include-log-monitor` is passed on with its value, and not as a bare flag.
    LogMonitorTakesValue: kuberay(1, 7), "convertParamMap";
    /// `historyServerOptions` adds a collector to every Pod.
    HistoryCollector: kuberay(1, 7), "ValidateRayClusterSpec";
    /// `networkPolicy` creates NetworkPolicies.
    NetworkPolicies: kuberay(1, 7), "ValidateRayClusterSpec";
    /// GCS fault tolerance can store its state in RocksDB.
    RocksDbBackend: kuberay(1, 7), "validateGcsFaultToleranceBackend";
    /// `tlsOptions` sets up mutual TLS.
    ManagedTls: kuberay(1, 7), "validateTLSOptions";

    // KubeRay: RayJob

    /// A RayJob has one `deletionPolicy`.
    SingleDeletionPolicy: kuberay(1, 4), until kuberay(1, 4), "RayJobSpec";
    /// A job's `metadata` reaches Ray only if the job has a cluster spec with a `rayVersion`.
    JobMetadataNeedsRayVersion: kuberay(1, 4), until kuberay(1, 6), "GetMetadataJson";
    /// A RayJob has a `deletionStrategy`.
    DeletionStrategy: kuberay(1, 5), "validateDeletionRules";
    /// `submissionMode` can be `SidecarMode`.
    SidecarMode: kuberay(1, 5), "BuildJobSubmitCommand";
    /// A `clusterSelector` without `ray.io/cluster` is rejected.
    ValidatesSelectorKey: kuberay(1, 5), "ValidateRayJobSpec";
    /// A `backoffLimit` beside a `clusterSelector` is rejected.
    ValidatesSelectorBackoff: kuberay(1, 6), "ValidateRayJobSpec";
    /// The submitter gets the volume `ray-token` if its cluster uses Kubernetes tokens.
    SubmitterTokenVolume: kuberay(1, 6), "getSubmitterTemplate";
    /// A deletion rule can wait for a `jobDeploymentStatus`.
    DeletionByDeploymentStatus: kuberay(1, 6), "isDeletionRuleMatched";
    /// A RayJob has `preRunningDeadlineSeconds`.
    PreRunningDeadline: kuberay(1, 6), "RayJobSpec";

    // KubeRay: RayService

    /// A RayService has `rayClusterDeletionDelaySeconds`.
    ClusterDeletionDelay: kuberay(1, 5), "RayServiceSpec";
    /// `upgradeStrategy.type` can be `NewClusterWithIncrementalUpgrade`.
    IncrementalUpgrade: kuberay(1, 5), "ValidateClusterUpgradeOptions";
    /// The annotation `ray.io/initializing-timeout` is read.
    InitializingTimeout: kuberay(1, 5), "validateInitializingTimeout";
    /// A `stepSizePercent` above `maxSurgePercent` is rejected.
    ValidatesUpgradeStep: kuberay(1, 7), "ValidateClusterUpgradeOptions";

    // KubeRay: RayCronJob

    /// The kind RayCronJob exists.
    RayCronJob: kuberay(1, 6), "RayCronJobSpec";
    /// The name of each RayJob ends in its scheduled minute, which leaves 36 characters for the RayCronJob's.
    CronJobNamesByMinute: kuberay(1, 7), "getRayJobName";
    /// A RayCronJob has a `timeZone`, and a zone in its schedule is rejected.
    CronTimeZone: kuberay(1, 7), "ValidateRayCronJobSpec";

    // JobSet

    /// A failure rule has `onJobFailureMessagePatterns`.
    FailureMessagePatterns: jobset(0, 10), "ruleIsApplicable";
    /// A JobSet has `volumeClaimPolicies`.
    VolumeClaimPolicies: jobset(0, 11), "ValidateCreate";
    /// `restartStrategy` can be `InPlaceRestart`.
    InPlaceRestart: jobset(0, 11), "isInPlaceRestartStrategy";
    /// A Pod spec has the field `workloadRef` of Kubernetes 1.35.
    JobSetPodWorkloadRef: jobset(0, 11), until jobset(0, 11), "PodSpec";
    /// A replicated job's `parallelism` and `completions` can be updated.
    ElasticJobs: jobset(0, 12), "ValidateUpdate";
    /// A failure rule can restart one Job.
    RestartJob: jobset(0, 12), "failurePolicyRecreateJob";

    // Kueue

    /// Kueue queues a RayService itself, and not only its RayCluster.
    KueueQueuesRayServices: kueue(0, 17), "RayService.PodSets";
    /// A Workload holds at least 10 Pod sets, and not 8.
    KueueTenPodSets: kueue(0, 18), "MaxPodSets";
    /// The head of a fault-tolerant cluster counts as at least the Job that cleans up Redis. Also from 0.17.6.
    KueueCountsRedisCleanup: kueue(0, 18).with_patch(2), "accountForRedisCleanupInHeadPodSet";
    /// The submitter container of `SidecarMode` counts towards the head. Also from 0.17.7.
    KueueCountsSidecarSubmitter: kueue(0, 18).with_patch(3), "RayJob.PodSets";
    /// A Workload holds 18 Pod sets.
    KueueEighteenPodSets: kueue(0, 19), "MaxPodSets";
    /// The autoscaler's container counts towards the head.
    KueueCountsAutoscaler: kueue(0, 19), "autoscalerContainer";
}

impl Behaviour {
    pub const fn operator(self) -> Operator {
        self.first().operator
    }

    /// Whether that `version` of its operator has it.
    pub fn is_in(self, version: Version) -> bool {
        let minor_release = Version::new(version.major, version.minor);
        version >= self.first().version && self.last().is_none_or(|last| minor_release <= last.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_behaviour_lasts_through_every_patch_of_its_last_release() {
        let has = |version: &str| Behaviour::FixedProbePorts.is_in(version.parse().unwrap());
        assert!(has("1.4.0") && has("1.5.2") && has("1.5"));
        assert!(!has("1.6.0"));
    }

    #[test]
    fn every_row_tells_two_known_releases_apart() {
        for behaviour in Behaviour::ALL {
            let operator = behaviour.operator();
            let came_later = !behaviour.is_in(operator.oldest());
            let is_gone = !behaviour.is_in(operator.newest());
            assert!(came_later || is_gone, "every known release has {behaviour:?}");
            assert!(behaviour.is_in(behaviour.first().version), "{behaviour:?} ends before it starts");
            assert!(behaviour.last().is_none_or(|last| last.operator == operator), "{behaviour:?}");
        }
    }
}
