# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayCluster, RayJob/cluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    workerGroupSpecs[1].idleTimeoutSeconds: 60
  expect: admit

- base: [RayCluster, RayService/cluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    workerGroupSpecs[1].idleTimeoutSeconds: -1
  expect: deny
  refusedBy: operator
  denials:
    - ray/idle-timeout-negative workerGroupSpecs[1].idleTimeoutSeconds

- base: [RayCluster]
  edit:
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_enable_autoscaler_v2, value: "true"}]
    workerGroupSpecs[1].idleTimeoutSeconds: 60
  expect: admit
  warnings:
    - ray/v2-restart-policy workerGroupSpecs[0].template.spec.restartPolicy
    - ray/v2-restart-policy workerGroupSpecs[1].template.spec.restartPolicy

- base: [RayCluster, RayJob/cluster]
  edit:
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_enable_autoscaler_v2, value: "0"}]
    workerGroupSpecs[1].idleTimeoutSeconds: 60
  expect: deny
  refusedBy: operator
  denials:
    - ray/idle-timeout-needs-v2 workerGroupSpecs[1].idleTimeoutSeconds

- base: [RayCluster, RayJob/cluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_enable_autoscaler_v2, value: "1"}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/autoscaler-version-conflict headGroupSpec.template.spec.containers[0].env[0]

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
  expect: admit

- base: [RayCluster, RayJob/cluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    rayVersion: "2.55.1"
    workerGroupSpecs[1].priority: 5
  expect: deny
  refusedBy: operator
  denials:
    - ray/priority-ray-version workerGroupSpecs[1].priority
  warnings:
    - ray/version-mismatch rayVersion

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    workerGroupSpecs[1].template.spec.restartPolicy: Always
  expect: deny
  refusedBy: operator
  denials:
    - ray/v2-restart-policy workerGroupSpecs[1].template.spec.restartPolicy

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    workerGroupSpecs[1].template.spec.restartPolicy: Never
  expect: admit

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.restartPolicy: OnFailure
  expect: deny
  refusedBy: operator
  denials:
    - ray/v2-restart-policy headGroupSpec.template.spec.restartPolicy

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v1}
    enableInTreeAutoscaling: true
    workerGroupSpecs[1].template.spec.restartPolicy: Always
  expect: admit
  warnings:
    - ray/v1-restart-policy workerGroupSpecs[1].template.spec.restartPolicy

- base: [RayCluster]
  edit:
    autoscalerOptions: {idleTimeoutSeconds: 0}
    enableInTreeAutoscaling: true
  expect: admit

- base: [RayCluster, RayService/cluster]
  edit:
    autoscalerOptions: {idleTimeoutSeconds: -1}
    enableInTreeAutoscaling: true
  expect: deny
  refusedBy: operator
  denials:
    - ray/idle-timeout-negative autoscalerOptions.idleTimeoutSeconds

- base: [RayCluster, RayJob/cluster]
  edit:
    autoscalerOptions: {env: [{name: KUBERAY_GEN_AUTOSCALER_START_CMD, value: x}]}
    enableInTreeAutoscaling: true
  expect: deny
  refusedBy: operator
  denials:
    - ray/autoscaler-reserved-env autoscalerOptions.env[0]

- base: [RayCluster]
  edit:
    autoscalerOptions: {env: [{name: LOG, value: x}]}
    enableInTreeAutoscaling: true
  expect: admit

- base: [RayCluster, RayService/cluster]
  edit:
    autoscalerOptions: {resources: {limits: {cpu: "1"}, requests: {cpu: "2"}}}
    enableInTreeAutoscaling: true
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit autoscalerOptions.resources.requests[cpu]

- base: [RayCluster, RayService/cluster]
  edit:
    autoscalerOptions: {volumeMounts: [{name: absent, mountPath: /a}]}
    enableInTreeAutoscaling: true
  expect: flag
  refusedBy: child
  denials:
    - ray/autoscaler-mount autoscalerOptions.volumeMounts[0].name

- base: [RayCluster]
  edit:
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[1]: {name: autoscaler, image: busybox:1.36}
  expect: deny
  refusedBy: child
  denials:
    - ray/container-name-clash headGroupSpec.template.spec.containers[1].name

- base: [RayCluster]
  edit:
    enableInTreeAutoscaling: true
    workerGroupSpecs[1].suspend: false
  expect: admit
