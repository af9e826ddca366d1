# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/workers-job]
  edit:
    completions: null
  expect: deny
  refusedBy: child
  denials:
    - job/indexed-completions completions

- base: [JobSet/workers-job]
  edit:
    completions: 0
  expect: admit

- base: [JobSet/workers-job]
  edit:
    completions: -1
  expect: deny
  refusedBy: child
  denials:
    - job/non-negative completions

- base: [JobSet/workers-job]
  edit:
    completions: 100
  expect: admit

- base: [JobSet/workers-job]
  edit:
    parallelism: null
  expect: admit

- base: [JobSet/workers-job]
  edit:
    parallelism: 0
  expect: admit

- base: [JobSet/workers-job]
  edit:
    parallelism: 100000
  expect: admit

- base: [JobSet/workers-job]
  edit:
    parallelism: 100001
  expect: deny
  refusedBy: child
  denials:
    - job/indexed-parallelism parallelism

- base: [JobSet/workers-job]
  edit:
    completions: null
    parallelism: null
  expect: admit

- base: [JobSet/workers-job]
  edit:
    completionMode: NonIndexed
    completions: null
  expect: admit

- base: [JobSet/workers-job]
  edit:
    completionMode: indexed
  expect: deny
  refusedBy: child
  denials:
    - job/completion-mode completionMode

- base: [JobSet/workers-job]
  edit:
    backoffLimit: -1
  expect: deny
  refusedBy: child
  denials:
    - job/non-negative backoffLimit

- base: [JobSet/workers-job]
  edit:
    activeDeadlineSeconds: 600
  expect: admit

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}
  expect: deny
  refusedBy: child
  denials:
    - job/failure-policy-restart template.spec.restartPolicy

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: Retry, onExitCodes: {operator: In, values: [42]}}]}
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/failure-policy-rule podFailurePolicy.rules[0].action

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: Ignore}]}
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/failure-policy-rule podFailurePolicy.rules[0]

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{status: "True", type: DisruptionTarget}]}]}
    template.spec.restartPolicy: Never
  expect: admit

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [0]}}]}
    template.spec.restartPolicy: Never
  expect: admit

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [2, 1]}}]}
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/failure-policy-exit-codes podFailurePolicy.rules[0].onExitCodes.values

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: []}}]}
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/failure-policy-exit-codes podFailurePolicy.rules[0].onExitCodes.values

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, containerName: main, values: [42]}}]}
    template.spec.restartPolicy: Never
  expect: admit

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, containerName: trainer, values: [42]}}]}
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/failure-policy-exit-codes podFailurePolicy.rules[0].onExitCodes.containerName

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}
    podReplacementPolicy: Failed
    template.spec.restartPolicy: Never
  expect: admit

- base: [JobSet/workers-job]
  edit:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}
    podReplacementPolicy: TerminatingOrFailed
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/replacement-policy podReplacementPolicy

- base: [JobSet/workers-job]
  edit:
    podReplacementPolicy: Failed
  expect: admit

- base: [JobSet/workers-job]
  edit:
    podReplacementPolicy: Always
  expect: deny
  refusedBy: child
  denials:
    - job/replacement-policy podReplacementPolicy

- base: [JobSet/workers-job]
  edit:
    backoffLimitPerIndex: 1
  expect: admit

- base: [JobSet/workers-job]
  edit:
    backoffLimitPerIndex: 1
    template.spec.restartPolicy: Never
  expect: admit

- base: [JobSet/workers-job]
  edit:
    backoffLimitPerIndex: 1
    completionMode: NonIndexed
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/per-index-mode backoffLimitPerIndex

- base: [JobSet/workers-job]
  edit:
    maxFailedIndexes: 1
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/max-failed-indexes maxFailedIndexes

- base: [JobSet/workers-job]
  edit:
    backoffLimitPerIndex: 1
    maxFailedIndexes: 1
    template.spec.restartPolicy: Never
  expect: admit

- base: [JobSet/workers-job]
  edit:
    backoffLimitPerIndex: 1
    maxFailedIndexes: 50
    template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/max-failed-indexes maxFailedIndexes

- base: [JobSet/workers-job]
  edit:
    successPolicy: {rules: [{succeededIndexes: "0-9"}]}
  expect: deny
  refusedBy: child
  denials:
    - job/success-policy-indexes successPolicy.rules[0].succeededIndexes

- base: [JobSet/workers-job]
  edit:
    successPolicy: {rules: [{succeededCount: 9}]}
  expect: deny
  refusedBy: child
  denials:
    - job/success-policy successPolicy.rules[0].succeededCount

- base: [JobSet/workers-job]
  edit:
    successPolicy: {rules: [{}]}
  expect: deny
  refusedBy: child
  denials:
    - job/success-policy successPolicy.rules[0]

- base: [JobSet/workers-job]
  edit:
    selector: {matchLabels: {app: x}}
  expect: deny
  refusedBy: child
  denials:
    - job/selector selector

- base: [JobSet/workers-job]
  edit:
    managedBy: example.com/runner
  expect: admit

- base: [JobSet/workers-job]
  edit:
    managedBy: runner
  expect: deny
  refusedBy: child
  denials:
    - job/managed-by managedBy
