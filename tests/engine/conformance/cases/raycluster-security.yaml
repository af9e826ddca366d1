# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayCluster, RayService/cluster]
  edit:
    authOptions: {mode: token}
    rayVersion: "2.52.0"
  expect: admit
  warnings:
    - ray/version-mismatch rayVersion

- base: [RayCluster, RayService/cluster]
  edit:
    authOptions: {mode: token}
    rayVersion: "2.51.9"
  expect: deny
  refusedBy: operator
  denials:
    - ray/auth-ray-version authOptions.mode
  warnings:
    - ray/version-mismatch rayVersion

- base: [RayCluster]
  edit:
    authOptions: {mode: token}
    rayVersion: v2.56
  expect: admit

- base: [RayCluster]
  edit:
    authOptions: {mode: token}
    rayVersion: "2.56.0rc1"
  expect: admit

- base: [RayCluster]
  edit:
    authOptions: {mode: token}
    rayVersion: "2"
  expect: deny
  refusedBy: operator
  denials:
    - ray/auth-ray-version authOptions.mode

- base: [RayCluster, RayJob/cluster]
  edit:
    authOptions: {mode: token}
    rayVersion: null
  expect: deny
  refusedBy: operator
  denials:
    - ray/auth-ray-version authOptions.mode

- base: [RayCluster]
  edit:
    authOptions: {enableK8sTokenAuth: true, mode: token}
  expect: admit

- base: [RayJob/cluster]
  edit:
    authOptions: {enableK8sTokenAuth: true, mode: token}
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/k8s-auth authOptions.enableK8sTokenAuth

- base: [RayCluster]
  edit:
    authOptions: {enableK8sTokenAuth: true, mode: disabled}
  expect: deny
  refusedBy: operator
  denials:
    - ray/k8s-auth-mode authOptions.mode

- base: [RayCluster, RayJob/cluster]
  edit:
    networkPolicy: {mode: DenyAll}
  expect: deny
  refusedBy: operator
  denials:
    - ray/network-policy-gate networkPolicy

- base: [RayCluster, RayService/cluster]
  gates: RayClusterNetworkPolicy=true
  edit:
    networkPolicy: {head: {ingressRules: [{}]}, mode: DenyAllEgress}
  expect: deny
  refusedBy: operator
  denials:
    - ray/network-policy-mode networkPolicy.head.ingressRules
  warnings:
    - ray/network-policy-dns networkPolicy

- base: [RayCluster, RayJob/cluster]
  gates: RayClusterNetworkPolicy=true
  edit:
    networkPolicy: {head: {ingressRules: [{}]}, mode: DenyAllIngress}
  expect: admit

- base: [RayCluster, RayService/cluster]
  gates: RayClusterNetworkPolicy=true
  edit:
    networkPolicy: {mode: DenyAllIngress, worker: {egressRules: [{}]}}
  expect: deny
  refusedBy: operator
  denials:
    - ray/network-policy-mode networkPolicy.worker.egressRules

- base: [RayCluster]
  gates: RayClusterNetworkPolicy=true
  edit:
    networkPolicy: {mode: DenyAll, workerGroups: [{groupName: gone}]}
  expect: deny
  refusedBy: operator
  denials:
    - ray/network-policy-unknown-group networkPolicy.workerGroups[0].groupName
  warnings:
    - ray/network-policy-dns networkPolicy

- base: [RayCluster, RayService/cluster]
  gates: RayClusterNetworkPolicy=true
  edit:
    networkPolicy: {mode: DenyAll}
    workerGroupSpecs[1].groupName: GPU
  expect: deny
  refusedBy: operator
  denials:
    - ray/network-policy-group-name workerGroupSpecs[1].groupName
  warnings:
    - ray/network-policy-dns networkPolicy

- base: [RayCluster, RayJob/cluster]
  gates: RayClusterMTLS=true
  edit:
    tlsOptions: {enabled: true}
  expect: admit

- base: [RayCluster]
  edit:
    tlsOptions: {enabled: true}
  expect: deny
  refusedBy: operator
  denials:
    - ray/tls-gate tlsOptions

- base: [RayCluster, RayJob/cluster]
  edit:
    tlsOptions: {enabled: false}
  expect: deny
  refusedBy: operator
  denials:
    - ray/tls-gate tlsOptions

- base: [RayCluster]
  gates: RayClusterMTLS=true
  edit:
    tlsOptions: {enabled: true}
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: RAY_TLS_CA_CERT, value: x}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/tls-reserved workerGroupSpecs[1].template.spec.containers[0].env[0]

- base: [RayCluster]
  gates: RayClusterMTLS=true
  edit:
    autoscalerOptions: {env: [{name: RAY_TLS_SERVER_KEY, value: x}]}
    enableInTreeAutoscaling: true
    tlsOptions: {enabled: true}
  expect: deny
  refusedBy: operator
  denials:
    - ray/tls-reserved autoscalerOptions.env[0]

- base: [RayCluster]
  gates: RayClusterMTLS=true
  edit:
    tlsOptions: {enabled: true}
    workerGroupSpecs[1].template.spec.containers[0].volumeMounts: [{name: c, mountPath: /etc/ray/tls}]
    workerGroupSpecs[1].template.spec.volumes: [{name: c, emptyDir: {}}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/tls-reserved workerGroupSpecs[1].template.spec.containers[0].volumeMounts[0]
