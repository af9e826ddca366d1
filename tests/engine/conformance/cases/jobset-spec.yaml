# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet]
  edit:
    /metadata.name: "<n*45>"
  expect: admit

- base: [JobSet]
  edit:
    /metadata.name: "1train"
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/job-name /metadata.name

- base: [JobSet]
  edit:
    /metadata.name: train.v2
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/job-name /metadata.name

- base: [JobSet]
  edit:
    /metadata.generateName: "<n*40>"
    /metadata.name: "<n*40>x7k2p"
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].name: gpu.workers
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/job-name replicatedJobs[1].name

- base: [JobSet]
  edit:
    replicatedJobs[1].name: "<w*47>"
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].name: "<w*48>"
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/pod-name replicatedJobs[1].name

- base: [JobSet]
  edit:
    replicatedJobs[1].name: "0"
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].groupName: gpu
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].groupName: GPU
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/group-name replicatedJobs[1].groupName

- base: [JobSet]
  edit:
    replicatedJobs[1].groupName: "1st"
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/group-name replicatedJobs[1].groupName

- base: [JobSet]
  edit:
    replicatedJobs[1].groupName: "<g*64>"
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/group-name replicatedJobs[1].groupName

- base: [JobSet]
  edit:
    replicatedJobs[1].replicas: 1
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].replicas: 0
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].replicas: 1000
  expect: admit

- base: [JobSet]
  edit:
    /metadata.name: "<n*45>"
    replicatedJobs[1].replicas: 10
  expect: admit

- base: [JobSet]
  edit:
    /metadata.name: "<n*45>"
    replicatedJobs[1].replicas: 11
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/pod-name replicatedJobs[1].name

- base: [JobSet]
  edit:
    /metadata.name: "<n*45>"
    replicatedJobs[1].template.spec.completions: 11
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/pod-name replicatedJobs[1].name

- base: [JobSet]
  edit:
    /metadata.name: "<n*53>"
    replicatedJobs[0].template.spec.completionMode: NonIndexed
    replicatedJobs[1].template.spec.completionMode: NonIndexed
  expect: admit

- base: [JobSet]
  edit:
    /metadata.name: "<n*54>"
    replicatedJobs[0].template.spec.completionMode: NonIndexed
    replicatedJobs[1].template.spec.completionMode: NonIndexed
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/job-name replicatedJobs[1].name

- base: [JobSet]
  edit:
    replicatedJobs[1].template.metadata: {labels: {team: "a b"}}
  expect: deny
  refusedBy: child
  denials:
    - job/metadata replicatedJobs[1].template.metadata.labels[team]

- base: [JobSet]
  edit:
    suspend: true
  expect: admit

- base: [JobSet]
  edit:
    ttlSecondsAfterFinished: 60
  expect: admit

- base: [JobSet]
  edit:
    network: {subdomain: mesh}
  expect: admit
  defaults:
    network.enableDNSHostnames: true
    network.publishNotReadyAddresses: true

- base: [JobSet]
  edit:
    network: {subdomain: mesh.a}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/subdomain network.subdomain

- base: [JobSet]
  edit:
    network: {subdomain: "<m*64>"}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/subdomain network.subdomain

- base: [JobSet]
  edit:
    network: {enableDNSHostnames: false}
  expect: admit
  defaults:
    network.publishNotReadyAddresses: true

- base: [JobSet]
  edit:
    network: {publishNotReadyAddresses: false}
  expect: admit
  defaults:
    network.enableDNSHostnames: true

- base: [JobSet]
  edit:
    network: {}
  expect: admit
  defaults:
    network.enableDNSHostnames: true
    network.publishNotReadyAddresses: true

- base: [JobSet]
  edit:
    managedBy: "example.com/<m*51>"
  expect: admit

- base: [JobSet]
  edit:
    managedBy: "example.com/<m*52>"
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/managed-by managedBy

- base: [JobSet]
  edit:
    replicatedJobs[1].dependsOn: [{name: driver, status: Ready}]
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].dependsOn: [{name: init, status: Ready}]
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/depends-on-order replicatedJobs[1].dependsOn[0].name

- base: [JobSet]
  edit:
    replicatedJobs[0].dependsOn: [{name: workers, status: Complete}]
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/depends-on-first replicatedJobs[0].dependsOn

- base: [JobSet]
  edit:
    coordinator: {replicatedJob: workers}
  expect: admit

- base: [JobSet]
  edit:
    coordinator: {replicatedJob: leader}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/coordinator-job coordinator.replicatedJob

- base: [JobSet]
  edit:
    coordinator: {podIndex: 4, replicatedJob: workers}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/coordinator-pod-index coordinator.podIndex

- base: [JobSet]
  edit:
    coordinator: {jobIndex: -1, replicatedJob: workers}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/coordinator-job-index coordinator.jobIndex

- base: [JobSet]
  edit:
    coordinator: {replicatedJob: workers}
    replicatedJobs[1].template.spec.completionMode: NonIndexed
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/coordinator-indexed coordinator

- base: [JobSet]
  edit:
    /metadata.name: "<n*25>"
    coordinator: {replicatedJob: workers}
  expect: admit

- base: [JobSet]
  edit:
    /metadata.name: "<n*26>"
    coordinator: {replicatedJob: workers}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/coordinator-label coordinator

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: ckpt, mountPath: /ckpt}]
  expect: deny
  refusedBy: child
  denials:
    - pod/mount-volume replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts[0].name
