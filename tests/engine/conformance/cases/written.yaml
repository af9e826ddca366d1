# Verdicts are model-labelled, from the operators' source and from what anteroom promises.

- base: [RayCluster, RayJob, RayService]
  expect: quiet

- base: [JobSet]
  expect: quiet
  defaults:
    replicatedJobs[0].template.spec.template.spec.restartPolicy: OnFailure
    replicatedJobs[0].template.spec.completionMode: Indexed
    replicatedJobs[1].template.spec.template.spec.restartPolicy: OnFailure
    replicatedJobs[1].template.spec.completionMode: Indexed
    network.enableDNSHostnames: true
    network.publishNotReadyAddresses: true
    successPolicy.operator: All
    startupPolicy.startupPolicyOrder: AnyOrder

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].groupName: headgroup
  expect: deny
  denials:
    - ray/group-name-reserved workerGroupSpecs[1].groupName

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].numOfHosts: -1
  expect: deny
  denials:
    - ray/num-of-hosts workerGroupSpecs[1].numOfHosts

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].rayStartParams.resources: '{"TPU":4}'
  expect: deny
  denials:
    - ray/start-param-resources workerGroupSpecs[1].rayStartParams[resources]

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].rayStartParams.resources: '"{\"TPU\": 4}"'
  expect: quiet

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].minReplicas: 2
    workerGroupSpecs[1].replicas: 0
  expect: quiet

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].template.spec.containers[0].image: null
  expect: warn
  warnings:
    - ray/worker-image-defaulted workerGroupSpecs[1].template.spec.containers[0].image

- base: [RayJob]
  edit:
    submissionMode: K8sJob
  expect: deny
  denials:
    - rayjob/submission-mode submissionMode

- base: [RayJob]
  edit:
    rayClusterSpec.workerGroupSpecs[1].groupName: cpu
  expect: deny
  denials:
    - ray/group-name-duplicate rayClusterSpec.workerGroupSpecs[1].groupName

- base: [RayService]
  edit:
    serveConfigV2: "applications: [oops"
  expect: deny
  denials:
    - rayservice/serve-config serveConfigV2

- base: [JobSet]
  edit:
    replicatedJobs[1].replicas: -1
  expect: deny
  denials:
    - jobset/replicas-negative replicatedJobs[1].replicas

- base: [JobSet]
  edit:
    replicatedJobs[1].dependsOn: [{name: workers, status: Ready}]
  expect: deny
  denials:
    - jobset/depends-on-self replicatedJobs[1].dependsOn[0].name

- base: [RayCluster]
  old:
    workerGroupSpecs[1].minReplicas: 9
  edit:
    /metadata.labels: {a: b}
  expect: admit
  warnings:
    - ray/min-above-max workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old:
    workerGroupSpecs[1].minReplicas: 9
  edit:
    /metadata.finalizers: [example.com/hold]
  expect: admit
  warnings:
    - ray/min-above-max workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old:
    workerGroupSpecs[1].minReplicas: 9
  edit:
    suspend: true
  expect: admit
  warnings:
    - ray/min-above-max workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old:
    workerGroupSpecs[1].minReplicas: 9
  edit:
    workerGroupSpecs[0]: null
  expect: admit
  warnings:
    - ray/min-above-max workerGroupSpecs[0].minReplicas
    - ray/update-group-removed workerGroupSpecs

- base: [RayCluster]
  old:
    workerGroupSpecs[1].minReplicas: 9
  edit:
    workerGroupSpecs[1].replicas: 2
    workerGroupSpecs[1].scaleStrategy: {workersToDelete: [train-big-worker-x7k2p]}
  expect: admit
  warnings:
    - ray/min-above-max workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old:
    workerGroupSpecs[1].minReplicas: 9
  edit:
    workerGroupSpecs[1].minReplicas: 1
  expect: admit

- base: [RayCluster]
  old:
    workerGroupSpecs[1].minReplicas: 9
  edit:
    workerGroupSpecs[2]:
      groupName: new
      maxReplicas: 1
      minReplicas: 0
      numOfHosts: 1
      priority: 0
      rayStartParams: {}
      replicas: 1
      template:
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.56.0
              resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: admit
  warnings:
    - ray/min-above-max workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old:
    /metadata.finalizers: [ray.io/gcs-ft-redis-cleanup-finalizer]
    workerGroupSpecs[1].minReplicas: 9
  edit:
    /metadata.finalizers: null
  expect: admit
  warnings:
    - ray/min-above-max workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old:
    /metadata.name: "<n*60>"
  edit:
    suspend: true
  expect: admit
  warnings:
    - ray/name-length /metadata.name

- base: [RayService]
  old:
    rayClusterConfig.workerGroupSpecs[1].minReplicas: 9
  edit:
    /metadata.finalizers: [ray.io/rayservice-finalizer]
  expect: admit
  warnings:
    - ray/min-above-max rayClusterConfig.workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old: {}
  edit:
    workerGroupSpecs[1].minReplicas: 9
  expect: deny
  denials:
    - ray/min-above-max workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old:
    workerGroupSpecs[1].minReplicas: 9
  edit:
    workerGroupSpecs[0].minReplicas: 9
  expect: deny
  denials:
    - ray/min-above-max workerGroupSpecs[0].minReplicas
  warnings:
    - ray/min-above-max workerGroupSpecs[1].minReplicas

- base: [RayCluster]
  old: {}
  edit:
    workerGroupSpecs[1].replicas: 3
  expect: quiet

- base: [RayCluster]
  old: {}
  edit:
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: A, value: x}]
  expect: warn
  warnings:
    - ray/update-not-applied workerGroupSpecs[1].template.spec.containers[0].env

- base: [RayCluster]
  old:
    upgradeStrategy: {type: Recreate}
  edit:
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: A, value: x}]
  expect: quiet

- base: [RayCluster]
  old:
    suspend: true
  edit:
    suspend: false
    workerGroupSpecs[1].template.spec.nodeSelector: {pool: gpu}
  expect: quiet

- base: [StoredJobSet]
  old:
    replicatedJobs[0].template.spec.template.spec.restartPolicy: null
    replicatedJobs[0].template.spec.template.metadata: null
    replicatedJobs[0].template.spec.completionMode: null
    replicatedJobs[0].template.metadata: null
    replicatedJobs[1].template.spec.template.spec.containers[0].name: Main
    replicatedJobs[1].template.spec.template.spec.restartPolicy: null
    replicatedJobs[1].template.spec.template.metadata: null
    replicatedJobs[1].template.spec.completionMode: null
    replicatedJobs[1].template.metadata: null
    suspend: true
    network: null
    startupPolicy: null
    successPolicy: null
  edit:
    suspend: false
  expect: admit
  warnings:
    - pod/container-name replicatedJobs[1].template.spec.template.spec.containers[0].name
