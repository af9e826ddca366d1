# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.priorityClassName: high
  expect: admit

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.priorityClassName: "High Priority"
  expect: deny
  refusedBy: child
  denials:
    - pod/reference-name spec.priorityClassName

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  expect: admit

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.nodeSelector: {gpu: "NVIDIA H100"}
  expect: deny
  refusedBy: child
  denials:
    - pod/node-selector spec.nodeSelector[gpu]

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.nodeSelector: {"gpu type": a}
  expect: deny
  refusedBy: child
  denials:
    - pod/node-selector spec.nodeSelector[gpu type]

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.nodeSelector: {zone: "a,b"}
  expect: deny
  refusedBy: child
  denials:
    - pod/node-selector spec.nodeSelector[zone]

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.tolerations: [{operator: Exists}]
  expect: admit

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.tolerations: [{key: a, effect: NoScheduling}]
  expect: deny
  refusedBy: child
  denials:
    - pod/toleration spec.tolerations[0].effect

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 5}]
  expect: admit

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: In, values: [a]}]}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Exists}]}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Equals, values: [a]}]}]
  expect: deny
  refusedBy: child
  denials:
    - pod/node-affinity spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].operator

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Gt, values: ["1", "2"]}]}]
  expect: deny
  refusedBy: child
  denials:
    - pod/node-affinity spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions[0].values

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Gt, values: ["1"]}]}]
  expect: admit

- base: [JobSet/driver-pod, RayJob/head-pod]
  edit:
    spec.affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{preference: {}, weight: 101}]}}
  expect: deny
  refusedBy: child
  denials:
    - pod/affinity-weight spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].weight

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: ""}]}}
  expect: deny
  refusedBy: child
  denials:
    - pod/pod-affinity spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {labelSelector: {matchExpressions: [{key: a, operator: In}]}, topologyKey: zone}
  expect: deny
  refusedBy: child
  denials:
    - pod/pod-affinity spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector.matchExpressions[0].values

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: Never}]
  expect: deny
  refusedBy: child
  denials:
    - pod/topology-spread spec.topologySpreadConstraints[0].whenUnsatisfiable

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.topologySpreadConstraints: [{maxSkew: 1, topologyKey: "", whenUnsatisfiable: DoNotSchedule}]
  expect: deny
  refusedBy: child
  denials:
    - pod/topology-spread spec.topologySpreadConstraints[0].topologyKey

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.schedulingGates: [{name: "bad gate"}]
  expect: deny
  refusedBy: child
  denials:
    - pod/scheduling-gate spec.schedulingGates[0].name
