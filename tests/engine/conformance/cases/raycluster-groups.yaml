# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayCluster, RayJob/cluster]
  edit:
    workerGroupSpecs[1].groupName: GPU
  expect: admit

- base: [RayCluster, RayService/cluster]
  edit:
    workerGroupSpecs[1].groupName: gpu_group
  expect: deny
  refusedBy: child
  denials:
    - ray/group-name-invalid workerGroupSpecs[1].groupName

- base: [RayCluster, RayService/cluster]
  edit:
    workerGroupSpecs[1].groupName: gpu.a100
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].groupName: "gpu group"
  expect: deny
  refusedBy: child
  denials:
    - ray/group-name-invalid workerGroupSpecs[1].groupName

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].groupName: "<g*40>"
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].groupName: "<g*63>"
  expect: admit

- base: [RayCluster, RayJob/cluster]
  edit:
    workerGroupSpecs[1].groupName: "<g*64>"
  expect: deny
  refusedBy: child
  denials:
    - ray/group-name-invalid workerGroupSpecs[1].groupName

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].groupName: gpu-
  expect: deny
  refusedBy: child
  denials:
    - ray/group-name-invalid workerGroupSpecs[1].groupName

- base: [RayCluster, RayJob/cluster]
  edit:
    workerGroupSpecs[1].groupName: "1gpu"
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs: null
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].minReplicas: -1
  expect: deny
  refusedBy: operator
  denials:
    - ray/replica-bounds-negative workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].maxReplicas: 1
  expect: admit

- base: [RayCluster, RayJob/cluster]
  edit:
    workerGroupSpecs[1].maxReplicas: 2147483647
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].replicas: 0
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].numOfHosts: 4
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].rayStartParams: null
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].rayStartParams.num-cpus: "2"
    workerGroupSpecs[1].resources: {CPU: "2"}
  expect: deny
  refusedBy: operator
  denials:
    - ray/resources-conflict workerGroupSpecs[1].rayStartParams[num-cpus]

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].rayStartParams.num-gpus: "0"
    workerGroupSpecs[1].resources: {CPU: "2"}
  expect: deny
  refusedBy: operator
  denials:
    - ray/resources-conflict workerGroupSpecs[1].rayStartParams[num-gpus]

- base: [RayCluster, RayJob/cluster]
  edit:
    workerGroupSpecs[1].rayStartParams.num-cpus: ""
    workerGroupSpecs[1].resources: {CPU: "2"}
  expect: admit

- base: [RayCluster, RayJob/cluster]
  edit:
    workerGroupSpecs[1].rayStartParams.metrics-export-port: "8080"
    workerGroupSpecs[1].resources: {CPU: "2"}
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].labels: {zone: a}
  expect: admit

- base: [RayCluster, RayService/cluster]
  edit:
    workerGroupSpecs[1].labels: {"bad key": a}
  expect: deny
  refusedBy: operator
  denials:
    - ray/group-labels workerGroupSpecs[1].labels[bad key]

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].labels: {ray.io/accelerator-type: H100}
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].rayStartParams.labels: ""
  expect: deny
  refusedBy: operator
  denials:
    - ray/start-param-labels workerGroupSpecs[1].rayStartParams[labels]

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].idleTimeoutSeconds: 0
  expect: deny
  refusedBy: operator
  denials:
    - ray/idle-timeout-needs-v2 workerGroupSpecs[1].idleTimeoutSeconds

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].priority: 5
  expect: deny
  refusedBy: operator
  denials:
    - ray/priority-needs-v2 workerGroupSpecs[1].priority

- base: [RayCluster, RayService/cluster]
  edit:
    workerGroupSpecs[1].template.spec.initContainers: [{name: wait-gcs-ready, image: busybox:1.36}]
  expect: flag
  refusedBy: child
  warnings:
    - ray/container-name-clash workerGroupSpecs[1].template.spec.initContainers[0].name

- base: [RayCluster, RayService/cluster]
  edit:
    workerGroupSpecs[1].suspend: true
  expect: admit

- base: [RayCluster]
  gates: RayJobDeletionPolicy=false
  edit:
    workerGroupSpecs[1].suspend: true
  expect: deny
  refusedBy: operator
  denials:
    - ray/group-suspend-gate workerGroupSpecs[1].suspend
