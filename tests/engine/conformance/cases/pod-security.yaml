# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].securityContext: {privileged: true}
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].securityContext: {runAsUser: -1}
  expect: deny
  refusedBy: child
  denials:
    - pod/security-id spec.containers[0].securityContext.runAsUser

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].securityContext: {runAsUser: 1000}
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].securityContext: {capabilities: {add: [IPC_LOCK]}}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].securityContext: {allowPrivilegeEscalation: false, capabilities: {add: [CAP_SYS_ADMIN]}}
  expect: deny
  refusedBy: child
  denials:
    - pod/security-escalation spec.containers[0].securityContext.allowPrivilegeEscalation

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].securityContext: {seccompProfile: {type: Localhost}}
  expect: deny
  refusedBy: child
  denials:
    - pod/security-profile spec.containers[0].securityContext.seccompProfile.localhostProfile

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].securityContext: {seccompProfile: {type: RuntimeDefault}}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].securityContext: {seccompProfile: {type: Default}}
  expect: deny
  refusedBy: child
  denials:
    - pod/security-profile spec.containers[0].securityContext.seccompProfile.type

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.securityContext: {fsGroup: 100}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.securityContext: {fsGroup: -5}
  expect: deny
  refusedBy: child
  denials:
    - pod/security-id spec.securityContext.fsGroup

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.securityContext: {fsGroupChangePolicy: Never}
  expect: deny
  refusedBy: child
  denials:
    - pod/security-pod spec.securityContext.fsGroupChangePolicy

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.securityContext: {runAsGroup: 2147483648}
  expect: deny
  refusedBy: child
  denials:
    - pod/security-id spec.securityContext.runAsGroup
