# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    metadata: {labels: {team: ml}}
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    metadata: {labels: {team: "ml platform"}}
  expect: deny
  refusedBy: child
  denials:
    - pod/labels metadata.labels[team]

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    metadata: {labels: {team: "<a*63>"}}
  expect: admit

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    metadata: {labels: {team: ""}}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    metadata: {labels: {owner: "a@b.example"}}
  expect: deny
  refusedBy: child
  denials:
    - pod/labels metadata.labels[owner]

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    metadata: {labels: {a/b/c: x}}
  expect: deny
  refusedBy: child
  denials:
    - pod/labels metadata.labels[a/b/c]

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    metadata: {labels: {/team: x}}
  expect: deny
  refusedBy: child
  denials:
    - pod/labels metadata.labels[/team]

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    metadata: {labels: {"<k*64>": x}}
  expect: deny
  refusedBy: child
  denials:
    - "pod/labels metadata.labels[<k*64>]"

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    metadata: {labels: {v: "1.2_3-4"}}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    metadata: {annotations: {note: "any text, even\nlines"}}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    metadata: {annotations: {Example.COM/note: x}}
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.restartPolicy: Never
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.restartPolicy: OnFailure
  expect: admit

- base: [JobSet/workers-pod]
  edit:
    spec.restartPolicy: Always
  expect: deny
  refusedBy: child
  denials:
    - job/restart-policy spec.restartPolicy

- base: [RayService/head-pod]
  edit:
    spec.restartPolicy: Always
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.restartPolicy: never
  expect: deny
  refusedBy: child
  denials:
    - pod/restart-policy spec.restartPolicy

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.serviceAccountName: Trainer
  expect: deny
  refusedBy: child
  denials:
    - pod/reference-name spec.serviceAccountName

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.serviceAccountName: team_a
  expect: deny
  refusedBy: child
  denials:
    - pod/reference-name spec.serviceAccountName

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.serviceAccountName: team.a
  expect: admit

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.runtimeClassName: nvidia
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.runtimeClassName: Nvidia_RT
  expect: deny
  refusedBy: child
  denials:
    - pod/reference-name spec.runtimeClassName

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.hostname: node
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.hostname: Node_1
  expect: deny
  refusedBy: child
  denials:
    - pod/hostname spec.hostname

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.activeDeadlineSeconds: 0
  expect: deny
  refusedBy: child
  denials:
    - pod/active-deadline spec.activeDeadlineSeconds

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.activeDeadlineSeconds: -1
  expect: deny
  refusedBy: child
  denials:
    - pod/active-deadline spec.activeDeadlineSeconds

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.hostPID: true
    spec.shareProcessNamespace: true
  expect: deny
  refusedBy: child
  denials:
    - pod/security-pod spec.shareProcessNamespace
