apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: run-time
  labels: {kueue.x-k8s.io/queue-name: research}
spec:
  replicatedJobs:
    - name: workers
      template:
        spec:
          activeDeadlineSeconds: 604800
          template:
            spec:
              containers:
                - name: main
                  image: registry.example.com/train:1.4
