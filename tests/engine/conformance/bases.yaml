# The healthy objects that cases edit, as the API server passes them on: with the defaults of the CRD.
# The paths of a case start from the `at` of its base.

RayCluster:
  at: spec
  object: &RayCluster
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: train, namespace: default}
    spec:
      headGroupSpec:
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-head
                image: rayproject/ray:2.56.0
                resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      rayVersion: "2.56.0"
      workerGroupSpecs:
        - groupName: cpu
          maxReplicas: 4
          minReplicas: 0
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 1
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.56.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        - groupName: big
          maxReplicas: 4
          minReplicas: 0
          numOfHosts: 1
          priority: 0
          rayStartParams: {}
          replicas: 1
          template:
            spec:
              containers:
                - name: ray-worker
                  image: rayproject/ray:2.56.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
RayCluster/head-pod:
  at: spec.headGroupSpec.template
  object: *RayCluster
RayCluster/worker-pod:
  at: spec.workerGroupSpecs[1].template
  object: *RayCluster

RayJob:
  at: spec
  object: &RayJob
    apiVersion: ray.io/v1
    kind: RayJob
    metadata: {name: train, namespace: default}
    spec:
      backoffLimit: 0
      entrypoint: "python train.py"
      rayClusterSpec:
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.56.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.56.0"
        workerGroupSpecs:
          - groupName: cpu
            maxReplicas: 4
            minReplicas: 0
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 1
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.56.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
          - groupName: big
            maxReplicas: 4
            minReplicas: 0
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 1
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.56.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      submissionMode: K8sJobMode
      ttlSecondsAfterFinished: 0
RayJob/cluster:
  at: spec.rayClusterSpec
  object: *RayJob
RayJob/head-pod:
  at: spec.rayClusterSpec.headGroupSpec.template
  object: *RayJob
RayJob/worker-pod:
  at: spec.rayClusterSpec.workerGroupSpecs[1].template
  object: *RayJob

RayService:
  at: spec
  object: &RayService
    apiVersion: ray.io/v1
    kind: RayService
    metadata: {name: train, namespace: default}
    spec:
      rayClusterConfig:
        headGroupSpec:
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: ray-head
                  image: rayproject/ray:2.56.0
                  resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        rayVersion: "2.56.0"
        workerGroupSpecs:
          - groupName: cpu
            maxReplicas: 4
            minReplicas: 0
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 1
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.56.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
          - groupName: big
            maxReplicas: 4
            minReplicas: 0
            numOfHosts: 1
            priority: 0
            rayStartParams: {}
            replicas: 1
            template:
              spec:
                containers:
                  - name: ray-worker
                    image: rayproject/ray:2.56.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
      serveConfigV2: |
        applications:
        - name: app
          import_path: app:main
RayService/cluster:
  at: spec.rayClusterConfig
  object: *RayService
RayService/head-pod:
  at: spec.rayClusterConfig.headGroupSpec.template
  object: *RayService
RayService/worker-pod:
  at: spec.rayClusterConfig.workerGroupSpecs[1].template
  object: *RayService

JobSet:
  at: spec
  object: &JobSet
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: train, namespace: default}
    spec:
      replicatedJobs:
        - name: driver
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
        - name: workers
          groupName: default
          replicas: 2
          template:
            spec:
              completions: 4
              parallelism: 4
              template:
                spec:
                  containers:
                    - name: main
                      image: registry.example/train:1.4
                      resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
JobSet/driver-job:
  at: spec.replicatedJobs[0].template.spec
  object: *JobSet
JobSet/driver-pod:
  at: spec.replicatedJobs[0].template.spec.template
  object: *JobSet
JobSet/workers-job:
  at: spec.replicatedJobs[1].template.spec
  object: *JobSet
JobSet/workers-pod:
  at: spec.replicatedJobs[1].template.spec.template
  object: *JobSet

RayCronJob:
  at: spec
  object: &RayCronJob
    apiVersion: ray.io/v1
    kind: RayCronJob
    metadata: {name: train, namespace: default}
    spec:
      jobTemplate:
        backoffLimit: 0
        entrypoint: "python train.py"
        rayClusterSpec:
          headGroupSpec:
            rayStartParams: {}
            template:
              spec:
                containers:
                  - name: ray-head
                    image: rayproject/ray:2.56.0
                    resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
          rayVersion: "2.56.0"
          workerGroupSpecs:
            - groupName: cpu
              maxReplicas: 4
              minReplicas: 0
              numOfHosts: 1
              priority: 0
              rayStartParams: {}
              replicas: 1
              template:
                spec:
                  containers:
                    - name: ray-worker
                      image: rayproject/ray:2.56.0
                      resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
            - groupName: big
              maxReplicas: 4
              minReplicas: 0
              numOfHosts: 1
              priority: 0
              rayStartParams: {}
              replicas: 1
              template:
                spec:
                  containers:
                    - name: ray-worker
                      image: rayproject/ray:2.56.0
                      resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
        submissionMode: K8sJobMode
        ttlSecondsAfterFinished: 0
      schedule: "0 3 * * *"

StoredJobSet:
  at: spec
  object: &StoredJobSet
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: train, namespace: default}
    spec:
      network: {enableDNSHostnames: true, publishNotReadyAddresses: true}
      replicatedJobs:
        - name: driver
          groupName: default
          replicas: 1
          template:
            metadata: {}
            spec:
              completionMode: Indexed
              completions: 1
              parallelism: 1
              template:
                metadata: {}
                spec:
                  containers:
                    - name: main
                      image: registry.example/train:1.4
                      resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
                  restartPolicy: OnFailure
        - name: workers
          groupName: default
          replicas: 2
          template:
            metadata: {}
            spec:
              completionMode: Indexed
              completions: 4
              parallelism: 4
              template:
                metadata: {}
                spec:
                  containers:
                    - name: main
                      image: registry.example/train:1.4
                      resources: {limits: {cpu: "2", memory: 8Gi}, requests: {cpu: "2", memory: 8Gi}}
                  restartPolicy: OnFailure
      startupPolicy: {startupPolicyOrder: AnyOrder}
      successPolicy: {operator: All}
