# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 7000, protocol: TCP}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: tensorboard-http, containerPort: 7000, protocol: TCP}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port-name spec.containers[0].ports[0].name

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: tensorboard-web, containerPort: 7000, protocol: TCP}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: a--b, containerPort: 7000, protocol: TCP}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port-name spec.containers[0].ports[0].name

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].ports: [{name: my_port, containerPort: 7000, protocol: TCP}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port-name spec.containers[0].ports[0].name

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: "-a", containerPort: 7000, protocol: TCP}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port-name spec.containers[0].ports[0].name

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 0, protocol: TCP}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port spec.containers[0].ports[0].containerPort

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 1, protocol: TCP}]
  expect: admit

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 65535, protocol: TCP}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 65536, protocol: TCP}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port spec.containers[0].ports[0].containerPort

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 7000, protocol: UDP}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 7000, protocol: tcp}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port spec.containers[0].ports[0].protocol

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 7000, protocol: HTTP}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port spec.containers[0].ports[0].protocol

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].ports: [{name: nccl, containerPort: 7000, hostPort: 70000, protocol: TCP}]
  expect: deny
  refusedBy: child
  denials:
    - pod/port spec.containers[0].ports[0].hostPort

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].ports:
      - {name: web, containerPort: 7000, protocol: TCP}
      - {name: web, containerPort: 7001, protocol: TCP}
  expect: deny
  refusedBy: child
  denials:
    - pod/port-name spec.containers[0].ports[1].name

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.containers[0].ports:
      - {name: a, containerPort: 7000, hostPort: 7000, protocol: TCP}
      - {name: b, containerPort: 7001, hostPort: 7000, protocol: TCP}
  expect: deny
  refusedBy: child
  denials:
    - pod/host-port-duplicate spec.containers[0].ports[1].hostPort

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].ports: [{name: a, containerPort: 7000, hostPort: 7000, protocol: TCP}]
    spec.hostNetwork: true
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].ports: [{name: a, containerPort: 7000, hostPort: 7001, protocol: TCP}]
    spec.hostNetwork: true
  expect: deny
  refusedBy: child
  denials:
    - pod/host-network-port spec.containers[0].ports[0].hostPort
