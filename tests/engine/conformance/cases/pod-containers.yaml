# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].name: Main
  expect: deny
  refusedBy: child
  denials:
    - pod/container-name spec.containers[0].name

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].name: main_1
  expect: deny
  refusedBy: child
  denials:
    - pod/container-name spec.containers[0].name

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].name: main.1
  expect: deny
  refusedBy: child
  denials:
    - pod/container-name spec.containers[0].name

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].name: "<m*63>"
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].name: "<m*64>"
  expect: deny
  refusedBy: child
  denials:
    - pod/container-name spec.containers[0].name

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].name: main-
  expect: deny
  refusedBy: child
  denials:
    - pod/container-name spec.containers[0].name

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.containers[0].name: ""
  expect: deny
  refusedBy: child
  denials:
    - pod/container-name spec.containers[0].name

- base: [JobSet/driver-pod]
  edit:
    spec.containers[0].image: null
  expect: deny
  refusedBy: child
  denials:
    - pod/image-required spec.containers[0].image

- base: [RayCluster/head-pod]
  edit:
    spec.containers[0].image: null
  expect: flag
  refusedBy: child
  warnings:
    - pod/image-required spec.containers[0].image

- base: [JobSet/driver-pod, RayJob/head-pod]
  edit:
    spec.containers[0].image: " rayproject/ray:2.56.0"
  expect: deny
  refusedBy: child
  denials:
    - pod/image-whitespace spec.containers[0].image

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.containers[0].image: "registry.example:5000/a/b@sha256:<a*64>"
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].imagePullPolicy: IfNotExists
  expect: deny
  refusedBy: child
  denials:
    - pod/container-enum spec.containers[0].imagePullPolicy

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.containers[0].terminationMessagePolicy: FallbackToLogsOnError
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].terminationMessagePolicy: Logs
  expect: deny
  refusedBy: child
  denials:
    - pod/container-enum spec.containers[0].terminationMessagePolicy

- base: [JobSet/driver-pod, RayJob/head-pod]
  edit:
    spec.containers[1]: {name: side, image: busybox:1.36}
  expect: admit

- base: [JobSet/driver-pod]
  edit:
    spec.containers[1]: {name: side}
  expect: deny
  refusedBy: child
  denials:
    - pod/image-required spec.containers[1].image

- base: [RayCluster/worker-pod]
  edit:
    spec.containers[1]: {name: side}
  expect: flag
  refusedBy: child
  warnings:
    - pod/image-required spec.containers[1].image

- base: [JobSet/driver-pod]
  edit:
    spec.containers: []
  expect: deny
  refusedBy: child
  denials:
    - pod/containers-required spec.containers

- base: [RayCluster/worker-pod]
  edit:
    spec.containers: []
  expect: deny
  refusedBy: operator
  denials:
    - ray/no-containers spec.containers

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[1]: {name: side, image: busybox:1.36}
    spec.initContainers: [{name: side, image: busybox:1.36}]
  expect: deny
  refusedBy: child
  denials:
    - pod/container-name-duplicate spec.initContainers[0].name

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.initContainers: [{name: side, image: busybox:1.36}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.initContainers:
      - {name: side, image: busybox:1.36, readinessProbe: {httpGet: {path: /, port: 8265}}, restartPolicy: Always}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.initContainers: [{name: side, image: busybox:1.36, restartPolicy: Always}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.initContainers: [{name: side, image: busybox:1.36, lifecycle: {preStop: {exec: {command: ["true"]}}}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/init-container spec.initContainers[0].lifecycle
