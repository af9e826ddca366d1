apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: dashboard
  labels: {kueue.x-k8s.io/queue-name: research}
spec:
  headGroupSpec:
    serviceType: LoadBalancer
    rayStartParams: {}
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.56.0
            resources:
              limits: {cpu: 2, memory: 8Gi}
