//! Kubeflow Trainer's TrainingRuntime and ClusterTrainingRuntime, which have the same fields.

use super::*;

objects! {
    TrainingRuntime {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: ObjectMeta,
        spec: TrainingRuntimeSpec,
    }

    TrainingRuntimeSpec {
        ml_policy "mlPolicy": MlPolicy,
        pod_group_policy "podGroupPolicy": PodGroupPolicy,
        template: JobSetTemplate,
    }

    JobSetTemplate {
        metadata: TemplateMeta,
        spec: JobSetSpec,
    }

    MlPolicy {
        flux: FluxPolicy,
        jax: EmptyPolicy,
        mpi: MpiPolicy,
        num_nodes "numNodes": Int,
        torch: TorchPolicy,
        xgboost: EmptyPolicy,
    }

    EmptyPolicy {}

    FluxPolicy {
        num_proc_per_node "numProcPerNode": Int [default_int(1)],
    }

    MpiPolicy {
        mpi_implementation "mpiImplementation": Text [default_text("OpenMPI"), one_of(&["OpenMPI", ""]), empty_is_set],
        num_proc_per_node "numProcPerNode": Int [default_int(1)],
        run_launcher_as_node "runLauncherAsNode": Flag [default_flag(false)],
        ssh_auth_mount_path "sshAuthMountPath": Text [default_text("/root/.ssh"), at_most(4096)],
    }

    TorchPolicy {
        env_injection "envInjection": EnvInjection,
    }

    EnvInjection {
        targets: List<EnvInjectionTarget> [unique_by(&["jobName"]), at_most(16)],
    }

    EnvInjectionTarget {
        container_names "containerNames": List<Text> [required, unique, at_least(1), at_most(8)],
        job_name "jobName": Text [required, at_least(1), at_most(253)],
    }

    PodGroupPolicy {
        coscheduling: CoschedulingPolicy,
        volcano: VolcanoPolicy,
    }

    CoschedulingPolicy {
        schedule_timeout_seconds "scheduleTimeoutSeconds": Int [default_int(60)],
    }

    VolcanoPolicy {
        network_topology "networkTopology": VolcanoNetworkTopology,
    }

    VolcanoNetworkTopology {
        highest_tier_allowed "highestTierAllowed": Int [default_int(1)],
        mode: Text [default_text("hard"), one_of(&["hard", "soft"])],
    }
}
