apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: gpu-cap
  labels: {kueue.x-k8s.io/queue-name: research}
spec:
  replicatedJobs:
    - name: workers
      template:
        spec:
          activeDeadlineSeconds: 86400
          parallelism: 9
          completions: 9
          template:
            spec:
              containers:
                - name: main
                  image: registry.example.com/train:1.4
                  resources:
                    limits: {nvidia.com/gpu: 8}
