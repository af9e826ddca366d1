# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet]
  edit:
    successPolicy: {operator: Any, targetReplicatedJobs: [driver]}
  expect: admit

- base: [JobSet]
  edit:
    startupPolicy: {startupPolicyOrder: InOrder}
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "", action: FailJobSet}]}
  expect: admit
  defaults:
    failurePolicy.rules[0].name: failurePolicyRule0

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: onOOM, action: FailJobSet}]}
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: on_oom, action: FailJobSet}]}
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "a,b:c", action: FailJobSet}]}
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "a:", action: FailJobSet}]}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/failure-rule-name failurePolicy.rules[0].name

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "<r*128>", action: FailJobSet}]}
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: FailJobSet}, {name: a, action: FailJobSet}]}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/failure-rule-name-duplicate failurePolicy.rules[1].name

- base: [JobSet]
  edit:
    failurePolicy:
      restartStrategy: Recreate
      rules: [{name: "", action: FailJobSet}, {name: failurePolicyRule0, action: FailJobSet}]
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/failure-rule-name-duplicate failurePolicy.rules[1].name

- base: [JobSet]
  edit:
    failurePolicy: {rules: [{action: FailJobSet}, {action: FailJobSet}], restartStrategy: Recreate}
  expect: admit
  defaults:
    failurePolicy.rules[0].name: failurePolicyRule0
    failurePolicy.rules[1].name: failurePolicyRule1

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: FailJobSet, targetReplicatedJobs: [workers]}]}
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: FailJobSet, targetReplicatedJobs: [worker]}]}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/failure-rule-target failurePolicy.rules[0].targetReplicatedJobs[0]

- base: [JobSet]
  edit:
    failurePolicy:
      restartStrategy: Recreate
      rules: [{name: a, action: FailJobSet, onJobFailureReasons: [PodFailurePolicy]}]
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: FailJobSet, onJobFailureReasons: [OOMKilled]}]}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/failure-rule-reason failurePolicy.rules[0].onJobFailureReasons[0]

- base: [JobSet]
  edit:
    failurePolicy:
      restartStrategy: Recreate
      rules: [{name: a, action: FailJobSet, onJobFailureMessagePatterns: ["exit code 4[0-9]"]}]
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: RestartJob}]}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/restart-job-gate failurePolicy.rules[0].action

- base: [JobSet]
  edit:
    failurePolicy: {maxRestarts: 3, restartStrategy: Recreate}
  expect: admit

- base: [JobSet]
  gates: RestartJob=true
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: RestartJob}]}
    replicatedJobs[1].replicas: 1024
  expect: admit

- base: [JobSet]
  gates: InPlaceRestart=true
  edit:
    failurePolicy: {restartStrategy: InPlaceRestart}
    replicatedJobs[0].template.spec.backoffLimit: 2147483647
    replicatedJobs[0].template.spec.podReplacementPolicy: Failed
    replicatedJobs[1].template.spec.backoffLimit: 6
    replicatedJobs[1].template.spec.podReplacementPolicy: Failed
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/in-place-backoff-limit replicatedJobs[1].template.spec.backoffLimit

- base: [JobSet]
  gates: InPlaceRestart=true
  edit:
    failurePolicy: {restartStrategy: InPlaceRestart}
    replicatedJobs[0].template.spec.backoffLimit: 2147483647
    replicatedJobs[0].template.spec.podReplacementPolicy: Failed
    replicatedJobs[1].template.spec.backoffLimit: 2147483647
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/in-place-replacement-policy replicatedJobs[1].template.spec.podReplacementPolicy

- base: [JobSet]
  gates: InPlaceRestart=true
  edit:
    failurePolicy: {restartStrategy: InPlaceRestart}
    replicatedJobs[0].template.spec.backoffLimit: 2147483647
    replicatedJobs[0].template.spec.podReplacementPolicy: Failed
    replicatedJobs[1].template.spec.backoffLimit: 2147483647
    replicatedJobs[1].template.spec.completions: 8
    replicatedJobs[1].template.spec.podReplacementPolicy: Failed
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/in-place-completions replicatedJobs[1].template.spec.completions
