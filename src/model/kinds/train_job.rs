//! Kubeflow Trainer's TrainJob.

use super::*;

objects! {
    TrainJob {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: ObjectMeta,
        spec: TrainJobSpec,
        status: Opaque,
    }

    TrainJobSpec {
        active_deadline_seconds "activeDeadlineSeconds": Long [at_least(1)],
        initializer: Initializers,
        managed_by "managedBy": Text [default_text("trainer.kubeflow.org/trainjob-controller"), at_most(253)],
        runtime_patches "runtimePatches": List<RuntimePatch> [unique_by(&["manager"]), at_most(16)],
        runtime_ref "runtimeRef": RuntimeRef [required],
        suspend: Flag [default_flag(false)],
        trainer: TrainerSpec,
    }

    RuntimeRef {
        api_group "apiGroup": Text [default_text("trainer.kubeflow.org"), at_most(253)],
        kind: Text [default_text("ClusterTrainingRuntime"), at_most(253)],
        name: Text [required, at_least(1), at_most(253)],
    }

    Initializers {
        dataset: Initializer,
        model: Initializer,
    }

    Initializer {
        env: List<EnvVar> [unique_by(&["name"]), at_most(128)],
        secret_ref "secretRef": LocalObjectReference,
        storage_uri "storageUri": Text [at_most(2048), empty_is_set],
    }

    TrainerSpec {
        args: List<Text> [at_most(128)],
        command: List<Text> [at_most(128)],
        env: List<EnvVar> [unique_by(&["name"]), at_most(128)],
        image: Text [at_most(500), empty_is_set],
        num_nodes "numNodes": Int,
        num_proc_per_node "numProcPerNode": Int,
        resources_per_node "resourcesPerNode": ResourceRequirements,
    }

    RuntimePatch {
        manager: Text [required, at_least(1), at_most(253)],
        time: Text [timestamp],
        training_runtime_spec "trainingRuntimeSpec": RuntimeSpecPatch,
    }

    RuntimeSpecPatch {
        template: JobSetTemplatePatch,
    }

    JobSetTemplatePatch {
        metadata: TemplateMeta,
        spec: JobSetSpecPatch,
    }

    JobSetSpecPatch {
        replicated_jobs "replicatedJobs": List<ReplicatedJobPatch> [unique_by(&["name"]), at_most(100)],
    }

    ReplicatedJobPatch {
        name: Text [required, at_least(1), at_most(253)],
        template: JobTemplatePatch,
    }

    JobTemplatePatch {
        metadata: TemplateMeta,
        spec: JobSpecPatch,
    }

    JobSpecPatch {
        template: PodTemplatePatch,
    }

    PodTemplatePatch {
        metadata: TemplateMeta,
        spec: PodSpecPatch,
    }

    PodSpecPatch {
        affinity: Affinity,
        containers: List<ContainerPatch> [unique_by(&["name"]), at_most(64)],
        image_pull_secrets "imagePullSecrets": List<LocalObjectReference> [unique_by(&["name"]), at_most(64)],
        init_containers "initContainers": List<ContainerPatch> [unique_by(&["name"]), at_most(64)],
        node_selector "nodeSelector": Map<Text>,
        scheduling_gates "schedulingGates": List<PodSchedulingGate> [unique_by(&["name"]), at_most(16)],
        security_context "securityContext": PodSecurityContext,
        service_account_name "serviceAccountName": Text [at_most(253), empty_is_set],
        termination_grace_period_seconds "terminationGracePeriodSeconds": Long [at_least(0)],
        tolerations: List<Toleration> [at_most(128)],
        volumes: List<Volume> [unique_by(&["name"]), at_most(128)],
    }

    ContainerPatch {
        env: List<EnvVar> [unique_by(&["name"]), at_most(128)],
        name: Text [required, at_least(1), at_most(253)],
        security_context "securityContext": SecurityContext,
        volume_mounts "volumeMounts": List<VolumeMount> [unique_by(&["name"]), at_most(128)],
    }
}

impl<'a> RuntimePatch<'a> {
    pub fn jobs(self) -> List<'a, ReplicatedJobPatch<'a>> {
        self.training_runtime_spec().template().spec().replicated_jobs()
    }
}

impl<'a> ReplicatedJobPatch<'a> {
    pub fn pod(self) -> PodSpecPatch<'a> {
        self.template().spec().template().spec()
    }
}
