//! RayCluster, and the cluster spec that the other Ray kinds embed.

use super::*;

objects! {
    RayCluster {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: ObjectMeta,
        spec: RayClusterSpec,
        status: Opaque,
    }

    RayClusterSpec {
        auth_options "authOptions": AuthOptions [v1_only],
        autoscaler_options "autoscalerOptions": AutoscalerOptions,
        enable_in_tree_autoscaling "enableInTreeAutoscaling": Flag,
        gcs_fault_tolerance_options "gcsFaultToleranceOptions": FaultToleranceOptions [v1_only],
        head_group_spec "headGroupSpec": HeadGroupSpec [required],
        head_service_annotations "headServiceAnnotations": Map<Text>,
        history_server_options "historyServerOptions": HistoryServerOptions [v1_only, since(Behaviour::HistoryCollector)],
        managed_by "managedBy": Text [v1_only],
        network_policy "networkPolicy": NetworkPolicyOptions [v1_only, since(Behaviour::NetworkPolicies)],
        ray_version "rayVersion": Text,
        suspend: Flag,
        tls_options "tlsOptions": TlsOptions [v1_only, since(Behaviour::ManagedTls)],
        upgrade_strategy "upgradeStrategy": ClusterUpgradeStrategy [v1_only, since(Behaviour::ClusterUpgradeStrategy)],
        worker_group_specs "workerGroupSpecs": List<WorkerGroupSpec> [identified_by(&["groupName"])],
    }

    AuthOptions {
        enable_k8s_token_auth "enableK8sTokenAuth": Flag [since(Behaviour::KubernetesTokenAuth)],
        mode: Text [one_of(&["disabled", "token"])],
        secret_name "secretName": Text,
    }

    AutoscalerOptions {
        args: List<Text> [v1_only],
        command: List<Text> [v1_only],
        env: List<EnvVar>,
        env_from "envFrom": List<EnvFromSource>,
        idle_timeout_seconds "idleTimeoutSeconds": Int,
        image: Text,
        image_pull_policy "imagePullPolicy": Text,
        resources: ResourceRequirements,
        security_context "securityContext": SecurityContext,
        upscaling_mode "upscalingMode": Text [one_of(&["Default", "Aggressive", "Conservative"])],
        version: Text [one_of(&["v1", "v2"]), v1_only],
        volume_mounts "volumeMounts": List<VolumeMount>,
    }

    FaultToleranceOptions {
        backend: Text [one_of(&["redis", "rocksdb"]), since(Behaviour::RocksDbBackend)],
        external_storage_namespace "externalStorageNamespace": Text,
        redis_address "redisAddress": Text,
        redis_password "redisPassword": RedisCredential,
        redis_username "redisUsername": RedisCredential,
        storage: GcsStorage [since(Behaviour::RocksDbBackend)],
    }

    RedisCredential {
        value: Text,
        value_from "valueFrom": EnvVarSource,
    }

    GcsStorage {
        access_modes "accessModes": List<Text>,
        claim_name "claimName": Text,
        deletion_policy "deletionPolicy": Text [one_of(&["DeleteWithCluster", "Retain"])],
        size: Amount,
        storage_class_name "storageClassName": Text,
        sub_path "subPath": Text,
    }

    HeadGroupSpec {
        enable_ingress "enableIngress": Flag,
        head_service "headService": Service,
        ingress_options "ingressOptions": IngressOptions [v1_only],
        labels: Map<Text> [v1_only, since(Behaviour::GroupLabels)],
        ray_start_params "rayStartParams": Map<Text> [required_in_v1alpha1],
        resources: Map<Text> [v1_only, since(Behaviour::GroupResources)],
        service_type "serviceType": Text,
        template: PodTemplateSpec [required],
    }

    IngressOptions {
        host: Text,
        path: Text,
        path_type "pathType": Text [one_of(&["Exact", "Prefix", "ImplementationSpecific"])],
        tls: List<IngressTls>,
    }

    HistoryServerOptions {
        collector_options "collectorOptions": CollectorOptions,
    }

    CollectorOptions {
        env: List<EnvVar>,
        image: Text,
        image_pull_policy "imagePullPolicy": Text,
        resources: ResourceRequirements,
    }

    NetworkPolicyOptions {
        head: NetworkRules,
        mode: Text [one_of(&["DenyAll", "DenyAllIngress", "DenyAllEgress"]), default_text("DenyAll")],
        worker: NetworkRules,
        worker_groups "workerGroups": List<GroupNetworkRules> [unique_by(&["groupName"])],
    }

    NetworkRules {
        egress_rules "egressRules": List<NetworkPolicyEgressRule>,
        ingress_rules "ingressRules": List<NetworkPolicyIngressRule>,
    }

    GroupNetworkRules {
        egress_rules "egressRules": List<NetworkPolicyEgressRule>,
        group_name "groupName": Text [required],
        ingress_rules "ingressRules": List<NetworkPolicyIngressRule>,
    }

    TlsOptions {
        enabled: Flag,
    }

    ClusterUpgradeStrategy {
        type_ "type": Text [one_of(&["Recreate", "None"])],
    }

    WorkerGroupSpec {
        group_name "groupName": Text [required],
        idle_timeout_seconds "idleTimeoutSeconds": Int [v1_only],
        labels: Map<Text> [v1_only, since(Behaviour::GroupLabels)],
        max_replicas "maxReplicas": Int [required, default_int(2147483647)],
        min_replicas "minReplicas": Int [required, default_int(0)],
        num_of_hosts "numOfHosts": Int [default_int(1), v1_only],
        priority: Int [default_int(0), v1_only, since(Behaviour::GroupPriority)],
        ray_start_params "rayStartParams": Map<Text> [required_in_v1alpha1],
        replicas: Int [default_int(0)],
        resources: Map<Text> [v1_only, since(Behaviour::GroupResources)],
        scale_strategy "scaleStrategy": ScaleStrategy [zero_is_absent],
        suspend: Flag [v1_only],
        template: PodTemplateSpec [required],
    }

    ScaleStrategy {
        workers_to_delete "workersToDelete": List<Text>,
    }
}
