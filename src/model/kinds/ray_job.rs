//! RayJob and RayCronJob.

use super::*;

objects! {
    RayJob {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: ObjectMeta,
        spec: RayJobSpec,
        status: RayJobStatus,
    }

    RayJobSpec {
        active_deadline_seconds "activeDeadlineSeconds": Int [v1_only],
        backoff_limit "backoffLimit": Int [default_int(0), v1_only],
        cluster_selector "clusterSelector": Map<Text>,
        deletion_strategy "deletionStrategy": DeletionStrategy [v1_only, since(Behaviour::DeletionStrategy)],
        entrypoint: Text [required_in_v1alpha1],
        entrypoint_num_cpus "entrypointNumCpus": Decimal,
        entrypoint_num_gpus "entrypointNumGpus": Decimal,
        entrypoint_resources "entrypointResources": Text,
        job_id "jobId": Text,
        managed_by "managedBy": Text [v1_only],
        metadata: Map<Text>,
        pre_running_deadline_seconds "preRunningDeadlineSeconds": Int [at_least(1), v1_only, since(Behaviour::PreRunningDeadline)],
        ray_cluster_spec "rayClusterSpec": RayClusterSpec,
        runtime_env_yaml "runtimeEnvYAML": Text,
        shutdown_after_job_finishes "shutdownAfterJobFinishes": Flag,
        submission_mode "submissionMode": Text [default_text("K8sJobMode"), v1_only],
        submitter_config "submitterConfig": SubmitterConfig [v1_only],
        submitter_pod_template "submitterPodTemplate": PodTemplateSpec,
        suspend: Flag,
        ttl_seconds_after_finished "ttlSecondsAfterFinished": Int [default_int(0)],
    }

    DeletionStrategy {
        deletion_rules "deletionRules": List<DeletionRule> [at_least(1)],
        on_failure "onFailure": DeletionPolicy,
        on_success "onSuccess": DeletionPolicy,
    }

    DeletionRule {
        condition: DeletionCondition [required],
        policy: Text [required, one_of(&["DeleteCluster", "DeleteWorkers", "DeleteSelf", "DeleteNone"])],
    }

    DeletionCondition {
        job_deployment_status "jobDeploymentStatus": Text [one_of(&["Failed"]), since(Behaviour::DeletionByDeploymentStatus)],
        job_status "jobStatus": Text [one_of(&["SUCCEEDED", "FAILED"])],
        ttl_seconds "ttlSeconds": Int [default_int(0), at_least(0)],
    }

    DeletionPolicy {
        policy: Text [one_of(&["DeleteCluster", "DeleteWorkers", "DeleteSelf", "DeleteNone"])],
    }

    SubmitterConfig {
        backoff_limit "backoffLimit": Int,
    }

    RayCronJob {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: ObjectMeta,
        spec: RayCronJobSpec,
        status: Opaque,
    }

    RayCronJobSpec {
        job_template "jobTemplate": RayJobSpec [required],
        schedule: Text [required],
        suspend: Flag,
        time_zone "timeZone": Text [at_least(1), since(Behaviour::CronTimeZone)],
    }

    /// The part of a RayJob's status that rules read.
    RayJobStatus {
        job_deployment_status "jobDeploymentStatus": Text,
        ray_cluster_name "rayClusterName": Text,
    }
}
