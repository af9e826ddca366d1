apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: jobs-shut-down
  labels: {kueue.x-k8s.io/queue-name: research}
spec:
  entrypoint: python train.py
  activeDeadlineSeconds: 86400
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 86400
  rayClusterSpec:
    headGroupSpec:
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray-head
              image: rayproject/ray:2.56.0
              resources:
                limits: {cpu: 2, memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 1
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-worker
                image: rayproject/ray:2.56.0
                resources:
                  limits: {cpu: 2, memory: 8Gi, nvidia.com/gpu: 8}
