//! The Job template.

use super::*;

objects! {
    JobTemplateSpec {
        metadata: TemplateMeta [zero_is_absent],
        spec: JobSpec [zero_is_absent],
    }

    JobSpec {
        active_deadline_seconds "activeDeadlineSeconds": Long,
        backoff_limit "backoffLimit": Int,
        backoff_limit_per_index "backoffLimitPerIndex": Int,
        completion_mode "completionMode": Text [empty_is_set],
        completions: Int,
        managed_by "managedBy": Text [empty_is_set],
        manual_selector "manualSelector": Flag,
        max_failed_indexes "maxFailedIndexes": Int,
        parallelism: Int,
        pod_failure_policy "podFailurePolicy": PodFailurePolicy,
        pod_replacement_policy "podReplacementPolicy": Text [empty_is_set],
        selector: LabelSelector,
        success_policy "successPolicy": SuccessPolicy,
        suspend: Flag,
        template: PodTemplateSpec [required],
        ttl_seconds_after_finished "ttlSecondsAfterFinished": Int,
    }

    PodFailurePolicy {
        rules: List<PodFailurePolicyRule> [required],
    }

    PodFailurePolicyRule {
        action: Text [required],
        on_exit_codes "onExitCodes": PodFailurePolicyOnExitCodesRequirement,
        on_pod_conditions "onPodConditions": List<PodFailurePolicyOnPodConditionsPattern>,
    }

    PodFailurePolicyOnExitCodesRequirement {
        container_name "containerName": Text [empty_is_set],
        operator: Text [required],
        values: List<Int> [required, unique],
    }

    PodFailurePolicyOnPodConditionsPattern {
        status: Text,
        type_ "type": Text [required],
    }

    SuccessPolicy {
        rules: List<SuccessPolicyRule> [required],
    }

    SuccessPolicyRule {
        succeeded_count "succeededCount": Int,
        succeeded_indexes "succeededIndexes": Text [empty_is_set],
    }
}
