# One object of each kind that leaves out every default, beside values of its own.
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: again}
spec:
  upgradeStrategy: {type: Recreate}
  headGroupSpec:
    template:
      spec:
        nodeSelector: {disk: ssd}
        imagePullSecrets: [{name: own}]
        containers: [{name: ray, image: "rayproject/ray:2.56.0", resources: {limits: {cpu: 1, memory: 8Gi}}}]
  workerGroupSpecs:
    - groupName: workers
      minReplicas: 2
      maxReplicas: 4
      template:
        metadata: {labels: {team: ml}}
        spec:
          tolerations: [{key: own, operator: Exists}]
          containers: [{name: ray, resources: {limits: {cpu: 1.5, memory: 8Gi}}}]
---
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: again}
spec:
  entrypoint: python train.py
  rayClusterSpec:
    headGroupSpec:
      template:
        spec:
          containers: [{name: ray, image: "rayproject/ray:2.56.0", resources: {limits: {cpu: 1, memory: 8Gi}}}]
    workerGroupSpecs:
      - groupName: workers
        minReplicas: 2
        maxReplicas: 4
        template:
          spec:
            containers: [{name: ray, resources: {limits: {cpu: 1, memory: 8Gi}}}]
---
apiVersion: ray.io/v1
kind: RayCronJob
metadata: {name: again}
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    entrypoint: python train.py
    submitterPodTemplate:
      spec:
        containers: [{name: submit, image: "rayproject/ray:2.56.0"}]
    rayClusterSpec:
      headGroupSpec:
        template:
          spec:
            containers: [{name: ray, image: "rayproject/ray:2.56.0", resources: {limits: {cpu: 1, memory: 8Gi}}}]
      workerGroupSpecs:
        - groupName: workers
          maxReplicas: 4
          template:
            spec:
              containers: [{name: ray, resources: {limits: {cpu: 1, memory: 8Gi}}}]
---
apiVersion: ray.io/v1
kind: RayService
metadata: {name: again}
spec:
  serveConfigV2: "applications: [{name: model, import_path: 'model:app'}]"
  rayClusterConfig:
    headGroupSpec:
      template:
        spec:
          nodeSelector: {disk: ssd}
          containers: [{name: ray, image: "rayproject/ray:2.56.0", resources: {limits: {cpu: 1, memory: 8Gi}}}]
    workerGroupSpecs:
      - groupName: workers
        minReplicas: 2
        maxReplicas: 4
        template:
          spec:
            containers: [{name: ray, resources: {limits: {cpu: 1, memory: 8Gi}}}]
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: again}
spec:
  failurePolicy:
    maxRestarts: 0
    rules: [{action: FailJobSet}]
  volumeClaimPolicies:
    - templates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
  replicatedJobs:
    - name: workers
      template:
        spec:
          template:
            spec:
              nodeSelector: {disk: ssd}
              tolerations: [{key: own, operator: Exists}]
              imagePullSecrets: [{name: own}]
              containers:
                - name: main
                  image: python:3.13
                  resources: {limits: {cpu: 0.5}}
                  volumeMounts: [{name: data, mountPath: /data}]
