//! Containers: environment, resources, ports, mounts, probes and hooks.

use super::*;

objects! {
    EnvVar {
        name: Text [required],
        value: Text,
        value_from "valueFrom": EnvVarSource,
    }

    EnvVarSource {
        config_map_key_ref "configMapKeyRef": ConfigMapKeySelector,
        field_ref "fieldRef": ObjectFieldSelector,
        file_key_ref "fileKeyRef": FileKeySelector,
        resource_field_ref "resourceFieldRef": ResourceFieldSelector,
        secret_key_ref "secretKeyRef": SecretKeySelector,
    }

    ConfigMapKeySelector {
        key: Text [required],
        name: Text [default_text("")],
        optional: Flag,
    }

    ObjectFieldSelector {
        api_version "apiVersion": Text,
        field_path "fieldPath": Text [required],
    }

    FileKeySelector {
        key: Text [required],
        optional: Flag [default_flag(false)],
        path: Text [required],
        volume_name "volumeName": Text [required],
    }

    ResourceFieldSelector {
        container_name "containerName": Text,
        divisor: Amount [zero_is_absent],
        resource: Text [required],
    }

    SecretKeySelector {
        key: Text [required],
        name: Text [default_text("")],
        optional: Flag,
    }

    EnvFromSource {
        config_map_ref "configMapRef": ConfigMapEnvSource,
        prefix: Text,
        secret_ref "secretRef": SecretEnvSource,
    }

    ConfigMapEnvSource {
        name: Text [default_text("")],
        optional: Flag,
    }

    SecretEnvSource {
        name: Text [default_text("")],
        optional: Flag,
    }

    ResourceRequirements {
        claims: List<ResourceClaim> [unique_by(&["name"])],
        limits: Map<Amount>,
        requests: Map<Amount>,
    }

    ResourceClaim {
        name: Text [required],
        request: Text,
    }

    VolumeMount {
        mount_path "mountPath": Text [required],
        mount_propagation "mountPropagation": Text [empty_is_set],
        name: Text [required],
        read_only "readOnly": Flag [zero_is_absent],
        recursive_read_only "recursiveReadOnly": Text [empty_is_set],
        sub_path "subPath": Text,
        sub_path_expr "subPathExpr": Text,
    }

    Container {
        args: List<Text>,
        command: List<Text>,
        env: List<EnvVar> [unique_by(&["name"])],
        env_from "envFrom": List<EnvFromSource>,
        image: Text,
        image_pull_policy "imagePullPolicy": Text,
        lifecycle: Lifecycle,
        liveness_probe "livenessProbe": Probe,
        name: Text [required],
        ports: List<ContainerPort> [unique_by(&["containerPort", "protocol"])],
        readiness_probe "readinessProbe": Probe,
        resize_policy "resizePolicy": List<ContainerResizePolicy>,
        resources: ResourceRequirements [zero_is_absent],
        restart_policy "restartPolicy": Text [empty_is_set],
        restart_policy_rules "restartPolicyRules": List<ContainerRestartRule>,
        security_context "securityContext": SecurityContext,
        startup_probe "startupProbe": Probe,
        stdin: Flag [zero_is_absent],
        stdin_once "stdinOnce": Flag [zero_is_absent],
        termination_message_path "terminationMessagePath": Text,
        termination_message_policy "terminationMessagePolicy": Text,
        tty: Flag [zero_is_absent],
        volume_devices "volumeDevices": List<VolumeDevice> [unique_by(&["devicePath"])],
        volume_mounts "volumeMounts": List<VolumeMount> [unique_by(&["mountPath"])],
        working_dir "workingDir": Text,
    }

    Lifecycle {
        post_start "postStart": LifecycleHandler,
        pre_stop "preStop": LifecycleHandler,
        stop_signal "stopSignal": Text,
    }

    LifecycleHandler {
        exec: ExecAction,
        http_get "httpGet": HttpGetAction,
        sleep: SleepAction,
        tcp_socket "tcpSocket": TcpSocketAction,
    }

    ExecAction {
        command: List<Text>,
    }

    HttpGetAction {
        host: Text,
        http_headers "httpHeaders": List<HttpHeader>,
        path: Text,
        port: IntOrText [required],
        scheme: Text,
    }

    HttpHeader {
        name: Text [required],
        value: Text [required],
    }

    SleepAction {
        seconds: Long [required],
    }

    TcpSocketAction {
        host: Text,
        port: IntOrText [required],
    }

    Probe {
        exec: ExecAction,
        failure_threshold "failureThreshold": Int [zero_is_absent],
        grpc: GrpcAction,
        http_get "httpGet": HttpGetAction,
        initial_delay_seconds "initialDelaySeconds": Int [zero_is_absent],
        period_seconds "periodSeconds": Int [zero_is_absent],
        success_threshold "successThreshold": Int [zero_is_absent],
        tcp_socket "tcpSocket": TcpSocketAction,
        termination_grace_period_seconds "terminationGracePeriodSeconds": Long,
        timeout_seconds "timeoutSeconds": Int [zero_is_absent],
    }

    GrpcAction {
        port: Int [required],
        service: Text [default_text("")],
    }

    ContainerPort {
        container_port "containerPort": Int [required],
        host_ip "hostIP": Text,
        host_port "hostPort": Int [zero_is_absent],
        name: Text,
        protocol: Text [default_text("TCP")],
    }

    ContainerResizePolicy {
        resource_name "resourceName": Text [required],
        restart_policy "restartPolicy": Text [required],
    }

    ContainerRestartRule {
        action: Text [required],
        exit_codes "exitCodes": ContainerRestartRuleOnExitCodes,
    }

    ContainerRestartRuleOnExitCodes {
        operator: Text [required],
        values: List<Int> [unique],
    }

    VolumeDevice {
        device_path "devicePath": Text [required],
        name: Text [required],
    }

    EphemeralContainer {
        args: List<Text>,
        command: List<Text>,
        env: List<EnvVar> [unique_by(&["name"])],
        env_from "envFrom": List<EnvFromSource>,
        image: Text,
        image_pull_policy "imagePullPolicy": Text,
        lifecycle: Lifecycle,
        liveness_probe "livenessProbe": Probe,
        name: Text [required],
        ports: List<ContainerPort> [unique_by(&["containerPort", "protocol"])],
        readiness_probe "readinessProbe": Probe,
        resize_policy "resizePolicy": List<ContainerResizePolicy>,
        resources: ResourceRequirements [zero_is_absent],
        restart_policy "restartPolicy": Text,
        restart_policy_rules "restartPolicyRules": List<ContainerRestartRule>,
        security_context "securityContext": SecurityContext,
        startup_probe "startupProbe": Probe,
        stdin: Flag [zero_is_absent],
        stdin_once "stdinOnce": Flag [zero_is_absent],
        target_container_name "targetContainerName": Text,
        termination_message_path "terminationMessagePath": Text,
        termination_message_policy "terminationMessagePolicy": Text,
        tty: Flag [zero_is_absent],
        volume_devices "volumeDevices": List<VolumeDevice> [unique_by(&["devicePath"])],
        volume_mounts "volumeMounts": List<VolumeMount> [unique_by(&["mountPath"])],
        working_dir "workingDir": Text,
    }
}
