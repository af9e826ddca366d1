# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayJob]
  edit:
    /metadata.name: "1train"
  expect: deny
  refusedBy: webhook
  denials:
    - rayjob/name-format /metadata.name

- base: [RayJob]
  edit:
    /metadata.name: train.v2
  expect: deny
  refusedBy: webhook
  denials:
    - rayjob/name-format /metadata.name

- base: [RayJob]
  edit:
    /metadata.generateName: "<n*42>"
    /metadata.name: "<n*42>x7k2p"
  expect: admit

- base: [RayJob]
  edit:
    /metadata.generateName: "<n*43>"
    /metadata.name: "<n*43>x7k2p"
  expect: deny
  refusedBy: webhook
  denials:
    - rayjob/name-length /metadata.generateName

- base: [RayJob]
  edit:
    suspend: true
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/suspend-needs-shutdown suspend

- base: [RayJob]
  edit:
    shutdownAfterJobFinishes: true
    suspend: true
  expect: admit

- base: [RayJob]
  edit:
    ttlSecondsAfterFinished: 60
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/ttl-needs-shutdown ttlSecondsAfterFinished

- base: [RayJob]
  edit:
    shutdownAfterJobFinishes: true
    ttlSecondsAfterFinished: 60
  expect: admit

- base: [RayJob]
  edit:
    shutdownAfterJobFinishes: true
    ttlSecondsAfterFinished: -1
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/ttl-negative ttlSecondsAfterFinished

- base: [RayJob]
  edit:
    clusterSelector: {ray.io/cluster: shared}
    rayClusterSpec: null
  expect: admit

- base: [RayJob]
  edit:
    clusterSelector: {cluster: shared}
    rayClusterSpec: null
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/selector-cluster-name clusterSelector

- base: [RayJob]
  edit:
    clusterSelector: {ray.io/cluster: shared}
    submissionMode: SidecarMode
    rayClusterSpec: null
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/selector-sidecar submissionMode

- base: [RayJob]
  edit:
    backoffLimit: 2
    clusterSelector: {ray.io/cluster: shared}
    rayClusterSpec: null
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/selector-backoff backoffLimit

- base: [RayJob]
  edit:
    submissionMode: SidecarMode
    submitterConfig: {backoffLimit: 1}
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/sidecar-submitter submitterConfig

- base: [RayJob]
  edit:
    submissionMode: SidecarMode
    submitterPodTemplate: {spec: {containers: [{name: side, image: busybox:1.36}], restartPolicy: Never}}
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/sidecar-submitter submitterPodTemplate

- base: [RayJob]
  edit:
    rayClusterSpec.headGroupSpec.template.spec.restartPolicy: Always
    submissionMode: SidecarMode
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/sidecar-restart-policy rayClusterSpec.headGroupSpec.template.spec.restartPolicy

- base: [RayJob]
  edit:
    backoffLimit: 2
  expect: admit

- base: [RayJob]
  edit:
    backoffLimit: -1
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/backoff-negative backoffLimit

- base: [RayJob]
  edit:
    backoffLimit: 2
    submissionMode: InteractiveMode
    entrypoint: null
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/interactive-backoff backoffLimit

- base: [RayJob]
  edit:
    submissionMode: InteractiveMode
    entrypoint: null
  expect: admit

- base: [RayJob]
  edit:
    submissionMode: HTTPMode
  expect: admit

- base: [RayJob]
  edit:
    activeDeadlineSeconds: 60
  expect: admit

- base: [RayJob]
  edit:
    runtimeEnvYAML: |
      pip:
      - torch
      env_vars:
        A: '1'
  expect: admit

- base: [RayJob]
  edit:
    runtimeEnvYAML: "- torch\n"
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/runtime-env-yaml runtimeEnvYAML

- base: [RayJob]
  edit:
    runtimeEnvYAML: "pip:\n\t- torch\n"
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/runtime-env-yaml runtimeEnvYAML

- base: [RayJob]
  edit:
    runtimeEnvYAML: torch
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/runtime-env-yaml runtimeEnvYAML

- base: [RayJob]
  edit:
    runtimeEnvYAML: ""
  expect: admit

- base: [RayJob]
  edit:
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 0}, policy: DeleteCluster}
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 5}, policy: DeleteCluster}
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-duplicate deletionStrategy.deletionRules[1]

- base: [RayJob]
  edit:
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteWorkers}
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteSelf}
  expect: admit

- base: [RayJob]
  edit:
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 1}, policy: DeleteSelf}
        - {condition: {jobStatus: FAILED, ttlSeconds: 30}, policy: DeleteCluster}
  expect: admit

- base: [RayJob]
  edit:
    clusterSelector: {ray.io/cluster: shared}
    deletionStrategy: {deletionRules: [{condition: {jobStatus: SUCCEEDED, ttlSeconds: 0}, policy: DeleteWorkers}]}
    rayClusterSpec: null
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-selector deletionStrategy.deletionRules[0].policy

- base: [RayJob]
  edit:
    deletionStrategy: {deletionRules: [{condition: {jobStatus: SUCCEEDED, ttlSeconds: 0}, policy: DeleteWorkers}]}
    rayClusterSpec.enableInTreeAutoscaling: true
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-workers-autoscaler deletionStrategy.deletionRules[0].policy

- base: [RayJob]
  gates: RayJobDeletionPolicy=false
  edit:
    deletionStrategy: {deletionRules: [{condition: {jobStatus: SUCCEEDED, ttlSeconds: 0}, policy: DeleteWorkers}]}
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-gate deletionStrategy

- base: [RayJob]
  edit:
    deletionStrategy: {onFailure: {policy: DeleteNone}, onSuccess: {policy: DeleteCluster}}
  expect: admit

- base: [RayJob]
  edit:
    deletionStrategy: {onFailure: {policy: DeleteNone}, onSuccess: {policy: DeleteCluster}}
    shutdownAfterJobFinishes: true
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-none-shutdown deletionStrategy.onFailure.policy

- base: [RayJob]
  edit:
    deletionStrategy: {onFailure: {policy: DeleteNone}, onSuccess: {}}
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-legacy-incomplete deletionStrategy.onSuccess.policy
