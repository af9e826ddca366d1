# The upgrade type does not exist, and the head's limits have slipped out from under resources.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: model
spec:
  serveConfigV2: |
    applications:
      - name: model
        import_path: model:app
        route_prefix: /
  upgradeStrategy:
    type: Rolling
  rayClusterConfig:
    rayVersion: 2.56.0
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"
      template:
        spec:
          containers:
            - name: ray-head
              image: rayproject/ray:2.56.0
              resources:
              limits: {cpu: 2, memory: 8Gi}
    workerGroupSpecs:
      - groupName: workers
        replicas: 2
        minReplicas: 1
        maxReplicas: 4
        template:
          spec:
            containers:
              - name: ray-worker
                image: rayproject/ray:2.56.0
                env:
                  - name: OMP_NUM_THREADS
                    value: "4"
                resources:
                  limits: {cpu: 4, memory: 16Gi}
