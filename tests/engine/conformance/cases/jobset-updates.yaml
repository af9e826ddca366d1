# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [StoredJobSet]
  old: {}
  edit:
    /metadata.labels: {team: ml}
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    /metadata.finalizers: [example.com/hold]
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    suspend: true
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    suspend: false
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].replicas: 3
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].replicas

- base: [StoredJobSet]
  old: {}
  edit:
    managedBy: example.com/x
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/managed-by-immutable managedBy

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].image: registry.example/train:1.5
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.containers[0].image

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.cpu: "2000m"
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.memory: 8192Mi
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].env: []
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].env: [{name: A, value: x}]
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.containers[0].env

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.nodeSelector: {pool: gpu}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.nodeSelector[pool]

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.nodeSelector: {}
  expect: admit

- base: [StoredJobSet]
  old: {}
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.metadata.labels: {a: b}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.metadata.labels[a]

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.metadata.annotations: {a: b}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.metadata.annotations[a]

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.tolerations: [{operator: Exists}]
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.tolerations

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.schedulingGates: [{name: example.com/g}]
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.schedulingGates

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.hostNetwork: false
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.priorityClassName: high
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.priorityClassName

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.metadata.labels: {a: b}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.metadata.labels[a]

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[2]:
      name: extra
      groupName: default
      replicas: 1
      template:
        spec:
          completions: 1
          parallelism: 1
          template:
            spec:
              containers:
                - name: main
                  image: registry.example/train:1.4
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1]: null
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.nodeSelector: {pool: gpu}
    suspend: false
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.nodeSelector[pool]

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.template.spec.nodeSelector: {pool: gpu}
    suspend: true
  expect: admit

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.parallelism: 8
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.parallelism

- base: [StoredJobSet]
  old: {}
  edit:
    replicatedJobs[1].template.spec.completions: 0
    replicatedJobs[1].template.spec.parallelism: 0
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.completions
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.parallelism

- base: [StoredJobSet]
  gates: ElasticJobSet=true
  old: {}
  edit:
    replicatedJobs[1].template.spec.completions: 8
    replicatedJobs[1].template.spec.parallelism: 8
  expect: admit

- base: [StoredJobSet]
  gates: ElasticJobSet=true
  old: {}
  edit:
    replicatedJobs[1].template.spec.completions: 0
    replicatedJobs[1].template.spec.parallelism: 0
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/elastic-minimum replicatedJobs[1].template.spec.completions
    - jobset/elastic-minimum replicatedJobs[1].template.spec.parallelism

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    /metadata.labels: {team: ml}
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    /metadata.finalizers: [example.com/hold]
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    suspend: false
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    ttlSecondsAfterFinished: 60
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].replicas: 3
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].replicas

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    managedBy: example.com/x
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/managed-by-immutable managedBy

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].image: registry.example/train:1.5
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.containers[0].image

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.cpu: "2000m"
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.cpu: "3"
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits[cpu]

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].env: []
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].env: [{name: A, value: x}]
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.containers[0].env

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.nodeSelector: {}
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.metadata.labels: {a: b}
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.metadata.annotations: {a: b}
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.schedulingGates: [{name: example.com/g}]
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.hostNetwork: false
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.priorityClassName: high
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.template.spec.priorityClassName

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[2]:
      name: extra
      groupName: default
      replicas: 1
      template:
        spec:
          completions: 1
          parallelism: 1
          template:
            spec:
              containers:
                - name: main
                  image: registry.example/train:1.4
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.template.spec.nodeSelector: {pool: gpu}
  expect: admit

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.completions: 8
    replicatedJobs[1].template.spec.parallelism: 8
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.completions
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.parallelism

- base: [StoredJobSet]
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.parallelism: 8
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/replicated-jobs-immutable replicatedJobs[1].template.spec.parallelism

- base: [StoredJobSet]
  gates: ElasticJobSet=true
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.parallelism: 8
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/elastic-equal replicatedJobs[1].template.spec.completions

- base: [StoredJobSet]
  gates: ElasticJobSet=true
  old:
    suspend: true
  edit:
    replicatedJobs[1].template.spec.completions: 0
    replicatedJobs[1].template.spec.parallelism: 0
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/elastic-minimum replicatedJobs[1].template.spec.completions
    - jobset/elastic-minimum replicatedJobs[1].template.spec.parallelism
