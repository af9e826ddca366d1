//! Volumes and their sources.

use super::*;

objects! {
    Volume {
        aws_elastic_block_store "awsElasticBlockStore": AwsElasticBlockStoreVolumeSource,
        azure_disk "azureDisk": AzureDiskVolumeSource,
        azure_file "azureFile": AzureFileVolumeSource,
        cephfs: CephFsVolumeSource,
        cinder: CinderVolumeSource,
        config_map "configMap": ConfigMapVolumeSource,
        csi: CsiVolumeSource,
        downward_api "downwardAPI": DownwardApiVolumeSource,
        empty_dir "emptyDir": EmptyDirVolumeSource,
        ephemeral: EphemeralVolumeSource,
        fc: FcVolumeSource,
        flex_volume "flexVolume": FlexVolumeSource,
        flocker: FlockerVolumeSource,
        gce_persistent_disk "gcePersistentDisk": GcePersistentDiskVolumeSource,
        git_repo "gitRepo": GitRepoVolumeSource,
        glusterfs: GlusterfsVolumeSource,
        host_path "hostPath": HostPathVolumeSource,
        image: ImageVolumeSource,
        iscsi: IscsiVolumeSource,
        name: Text [required],
        nfs: NfsVolumeSource,
        persistent_volume_claim "persistentVolumeClaim": PersistentVolumeClaimVolumeSource,
        photon_persistent_disk "photonPersistentDisk": PhotonPersistentDiskVolumeSource,
        portworx_volume "portworxVolume": PortworxVolumeSource,
        projected: ProjectedVolumeSource,
        quobyte: QuobyteVolumeSource,
        rbd: RbdVolumeSource,
        scale_io "scaleIO": ScaleIoVolumeSource,
        secret: SecretVolumeSource,
        storageos: StorageOsVolumeSource,
        vsphere_volume "vsphereVolume": VsphereVirtualDiskVolumeSource,
    }

    AwsElasticBlockStoreVolumeSource {
        fs_type "fsType": Text,
        partition: Int [zero_is_absent],
        read_only "readOnly": Flag [zero_is_absent],
        volume_id "volumeID": Text [required],
    }

    AzureDiskVolumeSource {
        caching_mode "cachingMode": Text,
        disk_name "diskName": Text [required],
        disk_uri "diskURI": Text [required],
        fs_type "fsType": Text [default_text("ext4")],
        kind: Text,
        read_only "readOnly": Flag [default_flag(false)],
    }

    AzureFileVolumeSource {
        read_only "readOnly": Flag [zero_is_absent],
        secret_name "secretName": Text [required],
        share_name "shareName": Text [required],
    }

    CephFsVolumeSource {
        monitors: List<Text> [required],
        path: Text,
        read_only "readOnly": Flag [zero_is_absent],
        secret_file "secretFile": Text,
        secret_ref "secretRef": LocalObjectReference,
        user: Text,
    }

    CinderVolumeSource {
        fs_type "fsType": Text,
        read_only "readOnly": Flag [zero_is_absent],
        secret_ref "secretRef": LocalObjectReference,
        volume_id "volumeID": Text [required],
    }

    ConfigMapVolumeSource {
        default_mode "defaultMode": Int,
        items: List<KeyToPath>,
        name: Text [default_text("")],
        optional: Flag,
    }

    KeyToPath {
        key: Text [required],
        mode: Int,
        path: Text [required],
    }

    CsiVolumeSource {
        driver: Text [required],
        fs_type "fsType": Text [empty_is_set],
        node_publish_secret_ref "nodePublishSecretRef": LocalObjectReference,
        read_only "readOnly": Flag,
        volume_attributes "volumeAttributes": Map<Text>,
    }

    DownwardApiVolumeSource {
        default_mode "defaultMode": Int,
        items: List<DownwardApiVolumeFile>,
    }

    DownwardApiVolumeFile {
        field_ref "fieldRef": ObjectFieldSelector,
        mode: Int,
        path: Text [required],
        resource_field_ref "resourceFieldRef": ResourceFieldSelector,
    }

    EmptyDirVolumeSource {
        medium: Text,
        size_limit "sizeLimit": Amount,
    }

    EphemeralVolumeSource {
        volume_claim_template "volumeClaimTemplate": PersistentVolumeClaimTemplate,
    }

    PersistentVolumeClaimTemplate {
        metadata: TemplateMeta [zero_is_absent],
        spec: PersistentVolumeClaimSpec [required],
    }

    FcVolumeSource {
        fs_type "fsType": Text,
        lun: Int,
        read_only "readOnly": Flag [zero_is_absent],
        target_wwns "targetWWNs": List<Text>,
        wwids: List<Text>,
    }

    FlexVolumeSource {
        driver: Text [required],
        fs_type "fsType": Text,
        options: Map<Text>,
        read_only "readOnly": Flag [zero_is_absent],
        secret_ref "secretRef": LocalObjectReference,
    }

    FlockerVolumeSource {
        dataset_name "datasetName": Text,
        dataset_uuid "datasetUUID": Text,
    }

    GcePersistentDiskVolumeSource {
        fs_type "fsType": Text,
        partition: Int [zero_is_absent],
        pd_name "pdName": Text [required],
        read_only "readOnly": Flag [zero_is_absent],
    }

    GitRepoVolumeSource {
        directory: Text,
        repository: Text [required],
        revision: Text,
    }

    GlusterfsVolumeSource {
        endpoints: Text [required],
        path: Text [required],
        read_only "readOnly": Flag [zero_is_absent],
    }

    HostPathVolumeSource {
        path: Text [required],
        type_ "type": Text [empty_is_set],
    }

    ImageVolumeSource {
        pull_policy "pullPolicy": Text,
        reference: Text,
    }

    IscsiVolumeSource {
        chap_auth_discovery "chapAuthDiscovery": Flag [zero_is_absent],
        chap_auth_session "chapAuthSession": Flag [zero_is_absent],
        fs_type "fsType": Text,
        initiator_name "initiatorName": Text,
        iqn: Text [required],
        iscsi_interface "iscsiInterface": Text [default_text("default")],
        lun: Int [required],
        portals: List<Text>,
        read_only "readOnly": Flag [zero_is_absent],
        secret_ref "secretRef": LocalObjectReference,
        target_portal "targetPortal": Text [required],
    }

    NfsVolumeSource {
        path: Text [required],
        read_only "readOnly": Flag [zero_is_absent],
        server: Text [required],
    }

    PersistentVolumeClaimVolumeSource {
        claim_name "claimName": Text [required],
        read_only "readOnly": Flag [zero_is_absent],
    }

    PhotonPersistentDiskVolumeSource {
        fs_type "fsType": Text,
        pd_id "pdID": Text [required],
    }

    PortworxVolumeSource {
        fs_type "fsType": Text,
        read_only "readOnly": Flag [zero_is_absent],
        volume_id "volumeID": Text [required],
    }

    ProjectedVolumeSource {
        default_mode "defaultMode": Int,
        sources: List<VolumeProjection>,
    }

    VolumeProjection {
        cluster_trust_bundle "clusterTrustBundle": ClusterTrustBundleProjection,
        config_map "configMap": ConfigMapProjection,
        downward_api "downwardAPI": DownwardApiProjection,
        pod_certificate "podCertificate": PodCertificateProjection,
        secret: SecretProjection,
        service_account_token "serviceAccountToken": ServiceAccountTokenProjection,
    }

    ClusterTrustBundleProjection {
        label_selector "labelSelector": LabelSelector,
        name: Text,
        optional: Flag,
        path: Text [required],
        signer_name "signerName": Text,
    }

    ConfigMapProjection {
        items: List<KeyToPath>,
        name: Text [default_text("")],
        optional: Flag,
    }

    DownwardApiProjection {
        items: List<DownwardApiVolumeFile>,
    }

    PodCertificateProjection {
        certificate_chain_path "certificateChainPath": Text,
        credential_bundle_path "credentialBundlePath": Text,
        key_path "keyPath": Text,
        key_type "keyType": Text [required],
        max_expiration_seconds "maxExpirationSeconds": Int,
        signer_name "signerName": Text [required],
        user_annotations "userAnnotations": Map<Text>,
    }

    SecretProjection {
        items: List<KeyToPath>,
        name: Text [default_text("")],
        optional: Flag,
    }

    ServiceAccountTokenProjection {
        audience: Text,
        expiration_seconds "expirationSeconds": Long,
        path: Text [required],
    }

    QuobyteVolumeSource {
        group: Text,
        read_only "readOnly": Flag [zero_is_absent],
        registry: Text [required],
        tenant: Text,
        user: Text,
        volume: Text [required],
    }

    RbdVolumeSource {
        fs_type "fsType": Text,
        image: Text [required],
        keyring: Text [default_text("/etc/ceph/keyring")],
        monitors: List<Text> [required],
        pool: Text [default_text("rbd")],
        read_only "readOnly": Flag [zero_is_absent],
        secret_ref "secretRef": LocalObjectReference,
        user: Text [default_text("admin")],
    }

    ScaleIoVolumeSource {
        fs_type "fsType": Text [default_text("xfs")],
        gateway: Text [required],
        protection_domain "protectionDomain": Text,
        read_only "readOnly": Flag [zero_is_absent],
        secret_ref "secretRef": LocalObjectReference [required],
        ssl_enabled "sslEnabled": Flag [zero_is_absent],
        storage_mode "storageMode": Text [default_text("ThinProvisioned")],
        storage_pool "storagePool": Text,
        system: Text [required],
        volume_name "volumeName": Text,
    }

    SecretVolumeSource {
        default_mode "defaultMode": Int,
        items: List<KeyToPath>,
        optional: Flag,
        secret_name "secretName": Text,
    }

    StorageOsVolumeSource {
        fs_type "fsType": Text,
        read_only "readOnly": Flag [zero_is_absent],
        secret_ref "secretRef": LocalObjectReference,
        volume_name "volumeName": Text,
        volume_namespace "volumeNamespace": Text,
    }

    VsphereVirtualDiskVolumeSource {
        fs_type "fsType": Text,
        storage_policy_id "storagePolicyID": Text,
        storage_policy_name "storagePolicyName": Text,
        volume_path "volumePath": Text [required],
    }
}
