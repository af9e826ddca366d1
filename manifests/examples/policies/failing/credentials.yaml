apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: credentials
  labels: {kueue.x-k8s.io/queue-name: research}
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
                  env:
                    - name: HF_TOKEN
                      value: written-out
