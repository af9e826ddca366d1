# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayCluster, RayJob/cluster]
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.resources: {CPU: "0"}
  expect: admit

- base: [RayCluster, RayJob/cluster]
  edit:
    headGroupSpec.labels: {zone: "<z*64>"}
  expect: deny
  refusedBy: operator
  denials:
    - ray/group-labels headGroupSpec.labels[zone]

- base: [RayCluster, RayService/cluster]
  edit:
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_enable_autoscaler_v2, value: "true"}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/v2-env-without-autoscaler headGroupSpec.template.spec.containers[0].env[0]

- base: [RayCluster, RayService/cluster]
  edit:
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_enable_autoscaler_v2, value: "0"}]
  expect: admit

- base: [RayCluster, RayService/cluster]
  edit:
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_REDIS_ADDRESS, value: redis:6379}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/redis-address-without-ft headGroupSpec.template.spec.containers[0].env[0]

- base: [RayCluster, RayJob/cluster]
  edit:
    headGroupSpec.template.spec.containers[0].env: [{name: REDIS_USERNAME, value: x}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/redis-username headGroupSpec.template.spec.containers[0].env[0]

- base: [RayCluster, RayService/cluster]
  edit:
    headGroupSpec.template.spec.containers[0].env: [{name: REDIS_PASSWORD, value: x}]
  expect: admit

- base: [RayCluster, RayService/cluster]
  edit:
    headGroupSpec.serviceType: NodePort
  expect: admit
  warnings:
    - ray/dashboard-exposed headGroupSpec.serviceType

- base: [RayCluster]
  edit:
    headGroupSpec.headService: {metadata: {name: Head_Svc}}
  expect: deny
  refusedBy: child
  denials:
    - ray/head-service-invalid headGroupSpec.headService.metadata.name

- base: [RayCluster]
  edit:
    headGroupSpec.headService: {metadata: {name: "1head"}}
  expect: deny
  refusedBy: child
  denials:
    - ray/head-service-invalid headGroupSpec.headService.metadata.name

- base: [RayService/cluster]
  edit:
    headGroupSpec.headService: {metadata: {name: "1head"}}
  expect: deny
  refusedBy: operator
  denials:
    - ray/head-service-invalid headGroupSpec.headService.metadata.name
    - rayservice/head-service-name headGroupSpec.headService.metadata.name

- base: [RayCluster]
  edit:
    headServiceAnnotations: {"bad key": x}
  expect: deny
  refusedBy: child
  denials:
    - ray/head-service-invalid headServiceAnnotations[bad key]

- base: [RayCluster]
  edit:
    upgradeStrategy: {type: Recreate}
  expect: admit

- base: [RayCluster]
  edit:
    upgradeStrategy: {type: None}
  expect: admit

- base: [RayCluster]
  edit:
    /metadata.name: "<n*53>"
  expect: admit

- base: [RayCluster]
  edit:
    /metadata.name: "<n*54>"
  expect: deny
  refusedBy: webhook
  denials:
    - ray/name-length /metadata.name

- base: [RayCluster]
  edit:
    /metadata.name: "1train"
  expect: deny
  refusedBy: webhook
  denials:
    - ray/name-format /metadata.name

- base: [RayCluster]
  edit:
    /metadata.name: train.v2
  expect: deny
  refusedBy: webhook
  denials:
    - ray/name-format /metadata.name

- base: [RayCluster]
  edit:
    /metadata.generateName: "<n*48>"
    /metadata.name: "<n*48>x7k2p"
  expect: admit

- base: [RayCluster]
  edit:
    suspend: true
  expect: admit

- base: [RayCluster]
  edit:
    /metadata.labels: {ray.io/originated-from-crd: RayJob}
    upgradeStrategy: {type: Recreate}
  expect: deny
  refusedBy: operator
  denials:
    - ray/upgrade-on-child upgradeStrategy.type
