apiVersion: ray.io/v1
kind: RayService
metadata:
  name: runtime-env-credentials
  labels: {kueue.x-k8s.io/queue-name: research}
spec:
  serveConfigV2: |
    applications:
      - name: chat
        import_path: chat:app
        runtime_env:
          env_vars:
            HF_HOME: /tmp/models
  rayClusterConfig:
    headGroupSpec:
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray-head
              image: rayproject/ray:2.56.0
              resources:
                limits: {cpu: 2, memory: 8Gi}
