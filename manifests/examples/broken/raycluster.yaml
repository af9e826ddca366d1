# The group's minimum is above its maximum, and a variable lacks its quotes.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: train
spec:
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
      replicas: 4
      minReplicas: 8
      maxReplicas: 4
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.56.0
              env:
                - name: OMP_NUM_THREADS
                  value: 4
              resources:
                limits: {cpu: 4, memory: 16Gi}
