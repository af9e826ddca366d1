//! RayService.

use super::*;

objects! {
    RayService {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: ObjectMeta,
        spec: RayServiceSpec,
        status: Opaque,
    }

    RayServiceSpec {
        deployment_unhealthy_second_threshold "deploymentUnhealthySecondThreshold": Int,
        exclude_head_pod_from_serve_svc "excludeHeadPodFromServeSvc": Flag [v1_only],
        managed_by "managedBy": Text [v1_only],
        ray_cluster_config "rayClusterConfig": RayClusterSpec [required, optional_in_v1alpha1],
        ray_cluster_deletion_delay_seconds "rayClusterDeletionDelaySeconds": Int [at_least(0), v1_only, since(Behaviour::ClusterDeletionDelay)],
        serve_config_v2 "serveConfigV2": Text,
        serve_service "serveService": Service,
        service_unhealthy_second_threshold "serviceUnhealthySecondThreshold": Int,
        suspend: Flag [v1_only],
        upgrade_strategy "upgradeStrategy": ServiceUpgradeStrategy [v1_only],
    }

    ServiceUpgradeStrategy {
        cluster_upgrade_options "clusterUpgradeOptions": ClusterUpgradeOptions [since(Behaviour::IncrementalUpgrade)],
        type_ "type": Text,
    }

    ClusterUpgradeOptions {
        gateway_class_name "gatewayClassName": Text [required],
        interval_seconds "intervalSeconds": Int [required],
        max_surge_percent "maxSurgePercent": Int [default_int(100)],
        step_size_percent "stepSizePercent": Int [required],
    }
}
