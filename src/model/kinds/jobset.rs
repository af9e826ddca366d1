//! JobSet.

use super::*;

objects! {
    JobSet {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: ObjectMeta,
        spec: JobSetSpec,
        status: JobSetStatus,
    }

    JobSetSpec {
        coordinator: Coordinator,
        failure_policy "failurePolicy": FailurePolicy,
        managed_by "managedBy": Text [empty_is_set],
        network: Network,
        replicated_jobs "replicatedJobs": List<ReplicatedJob> [unique_by(&["name"])],
        startup_policy "startupPolicy": StartupPolicy,
        success_policy "successPolicy": JobSetSuccessPolicy,
        suspend: Flag,
        ttl_seconds_after_finished "ttlSecondsAfterFinished": Int [at_least(0)],
        volume_claim_policies "volumeClaimPolicies": List<VolumeClaimPolicy> [at_most(50), since(Behaviour::VolumeClaimPolicies)],
    }

    Coordinator {
        job_index "jobIndex": Int,
        pod_index "podIndex": Int,
        replicated_job "replicatedJob": Text [required],
    }

    FailurePolicy {
        max_restarts "maxRestarts": Int [zero_is_absent],
        restart_strategy "restartStrategy": Text [
            one_of(&["Recreate", "BlockingRecreate", "InPlaceRestart"]),
            default_text("Recreate"),
        ],
        rules: List<FailureRule> [identified_by(&["name"])],
    }

    FailureRule {
        action: Text [
            required,
            one_of(&["FailJobSet", "RestartJobSet", "RestartJobSetAndIgnoreMaxRestarts", "RestartJob", "RestartJobAndIgnoreMaxRestarts"]),
        ],
        name: Text [required],
        on_job_failure_message_patterns "onJobFailureMessagePatterns": List<Text> [since(Behaviour::FailureMessagePatterns)],
        on_job_failure_reasons "onJobFailureReasons": List<Text>,
        target_replicated_jobs "targetReplicatedJobs": List<Text>,
    }

    Network {
        enable_dns_hostnames "enableDNSHostnames": Flag,
        publish_not_ready_addresses "publishNotReadyAddresses": Flag,
        subdomain: Text,
    }

    ReplicatedJob {
        depends_on "dependsOn": List<Dependency> [unique_by(&["name"]), at_most(5)],
        group_name "groupName": Text [default_text("default")],
        name: Text [required],
        replicas: Int [default_int(1), zero_is_absent],
        template: JobTemplateSpec [required],
    }

    Dependency {
        name: Text [required],
        status: Text [required, one_of(&["Ready", "Complete"])],
    }

    StartupPolicy {
        startup_policy_order "startupPolicyOrder": Text [required, one_of(&["AnyOrder", "InOrder"])],
    }

    JobSetSuccessPolicy {
        operator: Text [required, one_of(&["All", "Any"])],
        target_replicated_jobs "targetReplicatedJobs": List<Text>,
    }

    VolumeClaimPolicy {
        retention_policy "retentionPolicy": RetentionPolicy,
        templates: List<PersistentVolumeClaim> [at_most(50)],
    }

    RetentionPolicy {
        when_deleted "whenDeleted": Text [one_of(&["Delete", "Retain"]), default_text("Delete")],
    }

    /// The part of a JobSet's status that rules read.
    JobSetStatus {
        conditions: List<Condition>,
    }
}
