# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    /metadata.name: "<n*36>"
  expect: admit

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    /metadata.name: "<n*37>"
  expect: deny
  refusedBy: operator
  denials:
    - raycronjob/name-length /metadata.name

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "*/5 * * * *"
  expect: admit

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "@hourly"
  expect: admit

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "@every 90m"
  expect: admit

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "0 0 * * MON-FRI"
  expect: admit

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "0 0 * * 7"
  expect: deny
  refusedBy: operator
  denials:
    - raycronjob/schedule schedule

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "60 * * * *"
  expect: deny
  refusedBy: operator
  denials:
    - raycronjob/schedule schedule

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "* * * *"
  expect: deny
  refusedBy: operator
  denials:
    - raycronjob/schedule schedule

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "0 0 0 * * *"
  expect: deny
  refusedBy: operator
  denials:
    - raycronjob/schedule schedule

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "0 0 L * *"
  expect: deny
  refusedBy: operator
  denials:
    - raycronjob/schedule schedule

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "0 0 ? jan sun"
  expect: admit

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "5-1 * * * *"
  expect: deny
  refusedBy: operator
  denials:
    - raycronjob/schedule schedule

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    schedule: "*/0 * * * *"
  expect: deny
  refusedBy: operator
  denials:
    - raycronjob/schedule schedule

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    timeZone: Europe/Paris
  expect: admit

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    timeZone: UTC
  expect: admit

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    jobTemplate.suspend: true
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/suspend-needs-shutdown jobTemplate.suspend

- base: [RayCronJob]
  gates: RayCronJob=true
  edit:
    jobTemplate.rayClusterSpec.workerGroupSpecs[1].minReplicas: 9
  expect: deny
  refusedBy: operator
  denials:
    - ray/min-above-max jobTemplate.rayClusterSpec.workerGroupSpecs[1].minReplicas
