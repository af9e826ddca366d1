# Modelled on public bug reports. A verdict with `refusedBy` was recorded; the others are model-labelled.

- name: jobset-generate-name
  object:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata:
      name: trainer-x7k2p
      generateName: trainer-
      labels: {kueue.x-k8s.io/queue-name: team-queue}
      namespace: default
    spec:
      replicatedJobs:
        - name: workers
          groupName: default
          replicas: 1
          template:
            spec:
              backoffLimit: 0
              completions: 2
              parallelism: 2
              template:
                spec:
                  containers:
                    - name: main
                      image: python:3.12.7-slim
                      command: [python, "-c", 'print("done")']
                      resources: {limits: {cpu: "1", memory: 2Gi}, requests: {cpu: "1", memory: 2Gi}}
                  restartPolicy: Never
      suspend: true
  expect: quiet

- name: jobset-indexed-without-completions
  object:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: trainer, namespace: default}
    spec:
      replicatedJobs:
        - name: workers
          groupName: default
          replicas: 1
          template:
            spec:
              backoffLimit: 0
              parallelism: 2
              template:
                spec:
                  containers:
                    - name: main
                      image: python:3.12.7-slim
                      command: [python, "-c", 'print("done")']
                      resources: {limits: {cpu: "1", memory: 2Gi}, requests: {cpu: "1", memory: 2Gi}}
                  restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - job/indexed-completions replicatedJobs[0].template.spec.completions

- name: jobset-pod-failure-policy-default-restart
  object:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: trainer, namespace: default}
    spec:
      replicatedJobs:
        - name: workers
          groupName: default
          replicas: 1
          template:
            spec:
              backoffLimit: 0
              completions: 2
              parallelism: 2
              podFailurePolicy:
                rules: [{action: FailJob, onExitCodes: {operator: In, containerName: main, values: [42]}}]
              template:
                spec:
                  containers:
                    - name: main
                      image: python:3.12.7-slim
                      command: [python, "-c", 'print("done")']
                      resources: {limits: {cpu: "1", memory: 2Gi}, requests: {cpu: "1", memory: 2Gi}}
  expect: deny
  refusedBy: child
  denials:
    - job/failure-policy-restart replicatedJobs[0].template.spec.template.spec.restartPolicy

- name: raycluster-autoscaled-replicas-omitted
  object:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: analytics, namespace: default}
    spec:
      enableInTreeAutoscaling: true
      headGroupSpec:
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.52.0
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.52.0"
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 6
          minReplicas: 1
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 0
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: quiet

- name: raycluster-duplicate-group-name
  object:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: analytics, namespace: default}
    spec:
      headGroupSpec:
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.52.0
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.52.0"
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 2
          minReplicas: 2
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 2
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        - groupName: workers
          maxReplicas: 4
          minReplicas: 4
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 4
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: deny
  refusedBy: webhook
  denials:
    - ray/group-name-duplicate workerGroupSpecs[1].groupName

- name: raycluster-memory-in-millibytes
  object:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: analytics, namespace: default}
    spec:
      headGroupSpec:
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.52.0
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.52.0"
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 2
          minReplicas: 2
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 2
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: "512m"}, requests: {cpu: "2", memory: "512m"}}
  expect: flag
  warnings:
    - pod/millibytes workerGroupSpecs[0].template.spec.containers[0].resources.limits[memory]
    - pod/millibytes workerGroupSpecs[0].template.spec.containers[0].resources.requests[memory]

- name: raycluster-min-above-max
  object:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: analytics, namespace: default}
    spec:
      headGroupSpec:
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.52.0
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.52.0"
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 2
          minReplicas: 4
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 4
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: deny
  refusedBy: operator
  denials:
    - ray/min-above-max workerGroupSpecs[0].minReplicas

- name: raycluster-num-gpus-above-limit
  object:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: analytics, namespace: default}
    spec:
      headGroupSpec:
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.52.0-gpu
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.52.0"
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 2
          minReplicas: 2
          numOfHosts: 1
          priority: 0
          rayStartParams: {num-gpus: "4"}
          replicas: 2
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.52.0-gpu
                  resources:
                    limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
                    requests: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1"}
  expect: warn
  warnings:
    - ray/gpus-above-limit workerGroupSpecs[0].rayStartParams[num-gpus]

- name: raycluster-object-store-exceeds-memory
  object:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: analytics, namespace: default}
    spec:
      headGroupSpec:
        rayStartParams: {object-store-memory: "16000000000"}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.52.0
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.52.0"
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 2
          minReplicas: 2
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 2
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: flag
  warnings:
    - ray/object-store-memory headGroupSpec.rayStartParams[object-store-memory]

- name: raycluster-switch-with-empty-value
  object:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: analytics, namespace: default}
    spec:
      headGroupSpec:
        rayStartParams: {no-monitor: ""}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.52.0
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.52.0"
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 2
          minReplicas: 2
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 2
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: flag
  denials:
    - ray/start-param-switch headGroupSpec.rayStartParams[no-monitor]

- name: raycluster-worker-ray-version-differs
  object:
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: analytics, namespace: default}
    spec:
      headGroupSpec:
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.52.0
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.52.0"
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 2
          minReplicas: 2
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 2
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.50.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
  expect: flag
  warnings:
    - ray/worker-version workerGroupSpecs[0].template.spec.containers[0].image

- name: rayjob-env-var-not-a-string
  object:
    apiVersion: ray.io/v1
    kind: RayJob
    metadata: {name: batch-score, namespace: default}
    spec:
      backoffLimit: 0
      entrypoint: 'python -c "import ray; ray.init(); print(ray.nodes())"'
      rayClusterSpec:
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.52.0"
        workerGroupSpecs:
          - groupName: workers
            maxReplicas: 2
            minReplicas: 2
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 2
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.52.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      runtimeEnvYAML: |
        env_vars:
          BATCH_SIZE: 64
      shutdownAfterJobFinishes: true
      submissionMode: K8sJobMode
      ttlSecondsAfterFinished: 0
  expect: flag
  denials:
    - rayjob/runtime-env runtimeEnvYAML

- name: rayjob-name-too-long
  object:
    apiVersion: ray.io/v1
    kind: RayJob
    metadata: {name: nightly-feature-backfill-for-the-ranking-model-v2, namespace: default}
    spec:
      backoffLimit: 0
      entrypoint: 'python -c "import ray; ray.init(); print(ray.nodes())"'
      rayClusterSpec:
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.52.0"
        workerGroupSpecs:
          - groupName: workers
            maxReplicas: 2
            minReplicas: 2
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 2
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.52.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      shutdownAfterJobFinishes: true
      submissionMode: K8sJobMode
      ttlSecondsAfterFinished: 0
  expect: deny
  refusedBy: webhook
  denials:
    - rayjob/name-length /metadata.name

- name: rayjob-on-existing-cluster
  object:
    apiVersion: ray.io/v1
    kind: RayJob
    metadata: {name: batch-score, labels: {kueue.x-k8s.io/queue-name: team-queue}, namespace: default}
    spec:
      backoffLimit: 0
      clusterSelector: {ray.io/cluster: analytics}
      entrypoint: 'python -c "import ray; ray.init(); print(ray.nodes())"'
      submissionMode: K8sJobMode
      ttlSecondsAfterFinished: 0
  expect: quiet

- name: rayjob-submitter-without-restart-policy
  object:
    apiVersion: ray.io/v1
    kind: RayJob
    metadata: {name: batch-score, namespace: default}
    spec:
      backoffLimit: 0
      entrypoint: 'python -c "import ray; ray.init(); print(ray.nodes())"'
      rayClusterSpec:
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.52.0"
        workerGroupSpecs:
          - groupName: workers
            maxReplicas: 2
            minReplicas: 2
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 2
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.52.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      shutdownAfterJobFinishes: true
      submissionMode: K8sJobMode
      submitterPodTemplate:
        spec:
          containers:
            - name: submitter
              image: rayproject/ray:2.52.0
              resources: {limits: {cpu: "1", memory: 1Gi}, requests: {cpu: "1", memory: 1Gi}}
      ttlSecondsAfterFinished: 0
  expect: flag
  warnings:
    - rayjob/submitter-restart-defaulted submitterPodTemplate.spec.restartPolicy

- name: rayjob-ttl-without-shutdown
  object:
    apiVersion: ray.io/v1
    kind: RayJob
    metadata: {name: batch-score, namespace: default}
    spec:
      backoffLimit: 0
      entrypoint: 'python -c "import ray; ray.init(); print(ray.nodes())"'
      rayClusterSpec:
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.52.0"
        workerGroupSpecs:
          - groupName: workers
            maxReplicas: 2
            minReplicas: 2
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 2
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.52.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      submissionMode: K8sJobMode
      ttlSecondsAfterFinished: 600
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/ttl-needs-shutdown ttlSecondsAfterFinished

- name: rayservice-duplicate-route-prefix
  object:
    apiVersion: ray.io/v1
    kind: RayService
    metadata: {name: ranking, namespace: default}
    spec:
      rayClusterConfig:
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.52.0"
        workerGroupSpecs:
          - groupName: workers
            maxReplicas: 2
            minReplicas: 2
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 2
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.52.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      serveConfigV2: |
        applications:
          - name: ranker
            import_path: ranker.main:app
            route_prefix: /rank
            runtime_env:
              working_dir: https://example.com/bundles/ranker-1.0.0.zip
          - name: embedder
            import_path: embedder.main:app
            route_prefix: /rank
            runtime_env:
              working_dir: https://example.com/bundles/embedder-1.0.0.zip
  expect: flag
  denials:
    - rayservice/serve-duplicate serveConfigV2

- name: rayservice-fixed-storage-namespace
  object:
    apiVersion: ray.io/v1
    kind: RayService
    metadata: {name: ranking, namespace: default}
    spec:
      rayClusterConfig:
        gcsFaultToleranceOptions: {externalStorageNamespace: ranking-state, redisAddress: redis:6379}
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.52.0"
        workerGroupSpecs:
          - groupName: workers
            maxReplicas: 2
            minReplicas: 2
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 2
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.52.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      serveConfigV2: |
        applications:
          - name: ranker
            import_path: ranker.main:app
            route_prefix: /rank
            runtime_env:
              working_dir: https://example.com/bundles/ranker-1.0.0.zip
  expect: warn
  warnings:
    - rayservice/shared-storage rayClusterConfig.gcsFaultToleranceOptions.externalStorageNamespace

- name: rayservice-misplaced-serve-option
  object:
    apiVersion: ray.io/v1
    kind: RayService
    metadata: {name: ranking, namespace: default}
    spec:
      rayClusterConfig:
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.52.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.52.0"
        workerGroupSpecs:
          - groupName: workers
            maxReplicas: 2
            minReplicas: 2
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 2
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.52.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      serveConfigV2: |
        applications:
          - name: ranker
            import_path: ranker.main:app
            route_prefix: /rank
            runtime_env:
              working_dir: https://example.com/bundles/ranker-1.0.0.zip
            deployments:
              - name: Ranker
                autoscaling_config:
                  min_replicas: 1
                  max_replicas: 3
                  max_ongoing_requests: 50
  expect: warn
  warnings:
    - rayservice/serve-option serveConfigV2
