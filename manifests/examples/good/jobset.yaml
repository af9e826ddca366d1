apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
spec:
  successPolicy:
    operator: All
    targetReplicatedJobs: [workers]
  replicatedJobs:
    - name: prepare
      template:
        spec:
          parallelism: 1
          completions: 1
          template:
            spec:
              containers:
                - name: main
                  image: python:3.13
                  command: [python, -c, "print('prepared')"]
                  resources:
                    limits: {cpu: 1, memory: 1Gi}
    - name: workers
      dependsOn:
        - name: prepare
          status: Complete
      template:
        spec:
          parallelism: 4
          completions: 4
          template:
            spec:
              containers:
                - name: main
                  image: python:3.13
                  command: [python, -c, "print('trained')"]
                  resources:
                    limits: {cpu: 1, memory: 1Gi}
