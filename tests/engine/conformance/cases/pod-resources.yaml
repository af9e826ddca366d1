# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.requests.cpu: "3"
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit spec.containers[0].resources.requests[cpu]

- base: [JobSet/driver-pod, RayJob/head-pod]
  edit:
    spec.containers[0].resources.requests.cpu: "2000m"
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.requests.cpu: "2001m"
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit spec.containers[0].resources.requests[cpu]

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.containers[0].resources.limits.cpu: null
    spec.containers[0].resources.requests.cpu: "1"
  expect: admit

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.containers[0].resources.limits.cpu: "1"
    spec.containers[0].resources.requests.cpu: null
  expect: admit

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.containers[0].resources.limits.cpu: "1500m"
    spec.containers[0].resources.requests.cpu: "1.5"
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].resources.limits.cpu: "9"
    spec.containers[0].resources.requests.cpu: "1e1"
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit spec.containers[0].resources.requests[cpu]

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.requests.cpu: 2.5
    spec.containers[0].resources.limits.cpu: 2
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit spec.containers[0].resources.requests[cpu]

- base: [JobSet/workers-pod]
  edit:
    spec.containers[0].resources.requests.cpu: 0.1
    spec.containers[0].resources.limits.cpu: "1"
  expect: admit

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.requests.cpu: 0.25
    spec.containers[0].resources.limits.cpu: 0.25
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits.memory: "8G"
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit spec.containers[0].resources.requests[memory]

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.requests.memory: "8G"
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].resources.requests.memory: 8193Mi
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit spec.containers[0].resources.requests[memory]

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].resources.limits.memory: 512Gi
    spec.containers[0].resources.requests.memory: "0.5Ti"
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits.memory: 1000Gi
    spec.containers[0].resources.requests.memory: 1Ti
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit spec.containers[0].resources.requests[memory]

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "8"}
  expect: admit

- base: [JobSet/workers-pod]
  edit:
    spec.containers[0].resources.requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-limit-required spec.containers[0].resources.requests[nvidia.com/gpu]

- base: [RayCluster/head-pod]
  edit:
    spec.containers[0].resources.requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
  expect: flag
  refusedBy: child
  warnings:
    - pod/resource-limit-required spec.containers[0].resources.requests[nvidia.com/gpu]

- base: [JobSet/workers-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "0.5"}
    spec.containers[0].resources.requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "0.5"}
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-integer spec.containers[0].resources.limits[nvidia.com/gpu]

- base: [RayCluster/head-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "0.5"}
    spec.containers[0].resources.requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "0.5"}
  expect: flag
  refusedBy: child
  warnings:
    - pod/resource-integer spec.containers[0].resources.limits[nvidia.com/gpu]

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "500m"}
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-integer spec.containers[0].resources.limits[nvidia.com/gpu]

- base: [RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "500m"}
  expect: flag
  refusedBy: child
  warnings:
    - pod/resource-integer spec.containers[0].resources.limits[nvidia.com/gpu]

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
    spec.containers[0].resources.requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1000m"}
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "-1"}
  expect: deny
  refusedBy: child
  denials:
    - pod/quantity spec.containers[0].resources.limits[nvidia.com/gpu]

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.limits.gpu: "1"
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[gpu]

- base: [RayCluster/head-pod]
  edit:
    spec.containers[0].resources.limits.gpu: "1"
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[gpu]

- base: [JobSet/workers-pod]
  edit:
    spec.containers[0].resources.limits.GPU: "1"
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[GPU]

- base: [RayCluster/head-pod]
  edit:
    spec.containers[0].resources.limits.GPU: "1"
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[GPU]

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", google.com/tpu: "1", memory: 8Gi}
  expect: admit

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.limits.storage: "1"
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[storage]

- base: [RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits.storage: "1"
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[storage]

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, requests.example.com/x: "1"}
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[requests.example.com/x]

- base: [RayCluster/head-pod]
  edit:
    spec.containers[0].resources.limits: {cpu: "2", memory: 8Gi, requests.example.com/x: "1"}
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[requests.example.com/x]

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.limits: {Nvidia.com/gpu: "1", cpu: "2", memory: 8Gi}
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[Nvidia.com/gpu]

- base: [RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits: {Nvidia.com/gpu: "1", cpu: "2", memory: 8Gi}
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-name spec.containers[0].resources.limits[Nvidia.com/gpu]

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits.hugepages-2Mi: 1Gi
    spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits.hugepages-2Mi: 2Gi
    spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-limit-equal spec.containers[0].resources.requests[hugepages-2Mi]

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-limit-required spec.containers[0].resources.requests[hugepages-2Mi]

- base: [RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
  expect: flag
  refusedBy: child
  warnings:
    - pod/resource-limit-required spec.containers[0].resources.requests[hugepages-2Mi]

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].resources.limits.ephemeral-storage: 10Gi
    spec.containers[0].resources.requests.ephemeral-storage: 20Gi
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit spec.containers[0].resources.requests[ephemeral-storage]

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].resources.requests.ephemeral-storage: 10Gi
  expect: admit

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].resources.claims: [{name: gpu}]
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-claim-ref spec.containers[0].resources.claims[0].name

- base: [RayCluster/head-pod]
  edit:
    spec.containers[0].resources.claims: [{name: gpu}]
  expect: flag
  refusedBy: child
  warnings:
    - pod/resource-claim-ref spec.containers[0].resources.claims[0].name

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].resources.claims: [{name: gpu}]
    spec.resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].resources.claims: [{name: gpu}]
    spec.resourceClaims: [{name: gpu}]
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-claim spec.resourceClaims[0]
