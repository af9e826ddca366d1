//! PersistentVolumeClaims.

use super::*;

objects! {
    PersistentVolumeClaimSpec {
        access_modes "accessModes": List<Text>,
        data_source "dataSource": TypedLocalObjectReference,
        data_source_ref "dataSourceRef": TypedObjectReference,
        resources: VolumeResourceRequirements [zero_is_absent],
        selector: LabelSelector,
        storage_class_name "storageClassName": Text [empty_is_set],
        volume_attributes_class_name "volumeAttributesClassName": Text [empty_is_set],
        volume_mode "volumeMode": Text [empty_is_set],
        volume_name "volumeName": Text,
    }

    TypedLocalObjectReference {
        api_group "apiGroup": Text,
        kind: Text [required],
        name: Text [required],
    }

    TypedObjectReference {
        api_group "apiGroup": Text,
        kind: Text [required],
        name: Text [required],
        namespace: Text,
    }

    VolumeResourceRequirements {
        limits: Map<Amount>,
        requests: Map<Amount>,
    }

    PersistentVolumeClaim {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: TemplateMeta [zero_is_absent],
        spec: PersistentVolumeClaimSpec [zero_is_absent],
        status: PersistentVolumeClaimStatus [zero_is_absent],
    }

    PersistentVolumeClaimStatus {
        access_modes "accessModes": List<Text>,
        allocated_resource_statuses "allocatedResourceStatuses": Map<Text>,
        allocated_resources "allocatedResources": Map<Amount>,
        capacity: Map<Amount>,
        conditions: List<PersistentVolumeClaimCondition> [unique_by(&["type"])],
        current_volume_attributes_class_name "currentVolumeAttributesClassName": Text,
        modify_volume_status "modifyVolumeStatus": ModifyVolumeStatus,
        phase: Text,
    }

    PersistentVolumeClaimCondition {
        last_probe_time "lastProbeTime": Text [timestamp],
        last_transition_time "lastTransitionTime": Text [timestamp],
        message: Text,
        reason: Text,
        status: Text [required],
        type_ "type": Text [required],
    }

    ModifyVolumeStatus {
        status: Text [required],
        target_volume_attributes_class_name "targetVolumeAttributesClassName": Text,
    }
}
