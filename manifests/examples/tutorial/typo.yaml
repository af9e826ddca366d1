# The success policy names "worker", but the replicated job is called "workers".
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: tune
spec:
  successPolicy:
    operator: All
    targetReplicatedJobs: [worker]
  replicatedJobs:
    - name: workers
      template:
        spec:
          parallelism: 2
          completions: 2
          template:
            spec:
              containers:
                - name: main
                  image: python:3.13
                  command: [python, -c, "print('trained')"]
