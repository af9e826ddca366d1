apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: queue
spec:
  replicatedJobs:
    - name: workers
      template:
        spec:
          activeDeadlineSeconds: 86400
          template:
            spec:
              containers:
                - name: main
                  image: registry.example.com/train:1.4
