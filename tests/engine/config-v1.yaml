mode: enforce
rules:
  ray/replicas-out-of-range: deny
  pod/resource-*: warn
namespaces:
  - names: [research-*]
    mode: warn
    rules:
      jobset/job-ttl: off
defaults:
  - namespaces: [team-*]
    whenRequests: nvidia.com/gpu
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists}
      - {key: pool, operator: Equal, value: gpu, effect: NoExecute, tolerationSeconds: 60}
    nodeSelector: {pool: gpu}
  - labels: {example.com/billed: "true"}
    annotations: {example.com/owner: platform}
    priorityClassName: batch
    imagePullSecrets: [{name: registry}]
    replicasFromMinimum: true
