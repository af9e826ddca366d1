# The TTL needs a shutdown that is turned off, and the head's memory has no valid unit.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: train
spec:
  entrypoint: python -c "import ray; ray.init(); print(ray.cluster_resources())"
  shutdownAfterJobFinishes: false
  ttlSecondsAfterFinished: 600
  runtimeEnvYAML: |
    pip:
      - numpy
  rayClusterSpec:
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
                limits: {cpu: 2, memory: 8GB}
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
