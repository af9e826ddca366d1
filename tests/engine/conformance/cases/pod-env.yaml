# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].env: [{name: NCCL_DEBUG, value: x}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].env: [{name: my.setting-1, value: x}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].env: [{name: A=B, value: x}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-name spec.containers[0].env[0].name

- base: [JobSet/driver-pod, RayJob/head-pod]
  edit:
    spec.containers[0].env: [{name: "", value: x}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-name spec.containers[0].env[0].name

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].env: [{name: EMPTY}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-source spec.containers[0].env[0].valueFrom

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].env:
      - {name: T, valueFrom: {configMapKeyRef: {name: c, key: k}, secretKeyRef: {name: creds, key: token}}}
  expect: deny
  refusedBy: child
  denials:
    - pod/env-source spec.containers[0].env[0].valueFrom

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {secretKeyRef: {name: My_Secret, key: k}}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-key-ref spec.containers[0].env[0].valueFrom.secretKeyRef.name

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {secretKeyRef: {name: s, key: a/b}}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-key-ref spec.containers[0].env[0].valueFrom.secretKeyRef.key

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {secretKeyRef: {name: s.v1, key: A_b.c}}}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: status.podIp}}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-field-ref spec.containers[0].env[0].valueFrom.fieldRef.fieldPath

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: metadata.labels}}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-field-ref spec.containers[0].env[0].valueFrom.fieldRef.fieldPath

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a/b']"}}}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].env:
      - name: T
        valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
  expect: admit

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: "metadata.annotations[rank]"}}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-field-ref spec.containers[0].env[0].valueFrom.fieldRef.fieldPath

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: spec.hostname}}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-field-ref spec.containers[0].env[0].valueFrom.fieldRef.fieldPath

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}]
  expect: admit

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: status.hostIPs}}}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].env: [{name: T, valueFrom: {resourceFieldRef: {resource: limits.nvidia.com/gpu}}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-resource-ref spec.containers[0].env[0].valueFrom.resourceFieldRef.resource

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].envFrom: [{configMapRef: {name: Bad_Name}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/env-from spec.containers[0].envFrom[0].configMapRef.name
