//! The Pod template.

use super::*;

objects! {
    PodTemplateSpec {
        metadata: TemplateMeta [zero_is_absent],
        spec: PodSpec [zero_is_absent],
    }

    PodSpec {
        active_deadline_seconds "activeDeadlineSeconds": Long,
        affinity: Affinity,
        automount_service_account_token "automountServiceAccountToken": Flag,
        containers: List<Container> [required, unique_by(&["name"])],
        dns_config "dnsConfig": PodDnsConfig,
        dns_policy "dnsPolicy": Text,
        enable_service_links "enableServiceLinks": Flag,
        ephemeral_containers "ephemeralContainers": List<EphemeralContainer> [unique_by(&["name"])],
        host_aliases "hostAliases": List<HostAlias> [unique_by(&["ip"])],
        host_ipc "hostIPC": Flag [zero_is_absent],
        host_network "hostNetwork": Flag [zero_is_absent],
        host_pid "hostPID": Flag [zero_is_absent],
        host_users "hostUsers": Flag,
        hostname: Text,
        hostname_override "hostnameOverride": Text [empty_is_set],
        image_pull_secrets "imagePullSecrets": List<LocalObjectReference> [unique_by(&["name"])],
        init_containers "initContainers": List<Container> [unique_by(&["name"])],
        node_name "nodeName": Text,
        node_selector "nodeSelector": Map<Text>,
        os: PodOs,
        overhead: Map<Amount>,
        preemption_policy "preemptionPolicy": Text [empty_is_set],
        priority: Int,
        priority_class_name "priorityClassName": Text,
        readiness_gates "readinessGates": List<PodReadinessGate>,
        resource_claims "resourceClaims": List<PodResourceClaim> [unique_by(&["name"])],
        resources: ResourceRequirements,
        restart_policy "restartPolicy": Text,
        runtime_class_name "runtimeClassName": Text [empty_is_set],
        scheduler_name "schedulerName": Text,
        scheduling_gates "schedulingGates": List<PodSchedulingGate> [unique_by(&["name"])],
        scheduling_group "schedulingGroup": PodSchedulingGroup,
        security_context "securityContext": PodSecurityContext,
        service_account "serviceAccount": Text,
        service_account_name "serviceAccountName": Text,
        set_hostname_as_fqdn "setHostnameAsFQDN": Flag,
        share_process_namespace "shareProcessNamespace": Flag,
        subdomain: Text,
        termination_grace_period_seconds "terminationGracePeriodSeconds": Long,
        tolerations: List<Toleration>,
        topology_spread_constraints "topologySpreadConstraints": List<TopologySpreadConstraint> [
            unique_by(&["topologyKey", "whenUnsatisfiable"]),
        ],
        volumes: List<Volume> [unique_by(&["name"])],
    }

    PodDnsConfig {
        nameservers: List<Text>,
        options: List<PodDnsConfigOption>,
        searches: List<Text>,
    }

    PodDnsConfigOption {
        name: Text,
        value: Text [empty_is_set],
    }

    HostAlias {
        hostnames: List<Text>,
        ip: Text [required],
    }

    PodOs {
        name: Text [required],
    }

    PodReadinessGate {
        condition_type "conditionType": Text [required],
    }

    PodResourceClaim {
        name: Text [required],
        resource_claim_name "resourceClaimName": Text [empty_is_set],
        resource_claim_template_name "resourceClaimTemplateName": Text [empty_is_set],
    }

    PodSchedulingGate {
        name: Text [required],
    }

    PodSchedulingGroup {
        pod_group_name "podGroupName": Text,
    }
}
