# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].livenessProbe: {httpGet: {path: /, port: 8265}}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].livenessProbe: {httpGet: {path: /, port: 8265}, successThreshold: 2}
  expect: deny
  refusedBy: child
  denials:
    - pod/probe-value spec.containers[0].livenessProbe.successThreshold

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].livenessProbe: {httpGet: {path: /, port: 8265}, periodSeconds: -1}
  expect: deny
  refusedBy: child
  denials:
    - pod/probe-value spec.containers[0].livenessProbe.periodSeconds

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.containers[0].livenessProbe: {periodSeconds: 5}
  expect: deny
  refusedBy: child
  denials:
    - pod/handler spec.containers[0].livenessProbe

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].livenessProbe: {httpGet: {port: dashboard}}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].livenessProbe: {httpGet: {port: 80, scheme: https}}
  expect: deny
  refusedBy: child
  denials:
    - pod/handler-value spec.containers[0].livenessProbe.httpGet.scheme

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].livenessProbe: {exec: {command: []}}
  expect: deny
  refusedBy: child
  denials:
    - pod/handler-value spec.containers[0].livenessProbe.exec.command

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].readinessProbe: {httpGet: {path: /, port: 8265}, successThreshold: 2}
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].startupProbe: {httpGet: {path: /, port: 8265}, successThreshold: 3}
  expect: deny
  refusedBy: child
  denials:
    - pod/probe-value spec.containers[0].startupProbe.successThreshold

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].lifecycle: {preStop: {exec: {command: [ray, stop]}}}
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].lifecycle: {preStop: {}}
  expect: deny
  refusedBy: child
  denials:
    - pod/handler spec.containers[0].lifecycle.preStop
