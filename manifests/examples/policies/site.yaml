# A configuration for a cluster that research and production teams share.
# Try it with `anteroom audit --config site.yaml`, or give it to the chart as `config`.

policies:
  - id: site/queue
    match: {namespaces: [research-*, prod-*]}
    requireLabels: [kueue.x-k8s.io/queue-name]
    hint: name your team's LocalQueue; `kubectl get localqueues` lists them

  - id: site/images
    images:
      allow: [registry.example.com/*, docker.io/rayproject/*]
      denyTags: [latest, nightly*]

  - id: site/gpu-cap
    match: {namespaceSelector: {matchLabels: {tier: research}}}
    maxTotal: {nvidia.com/gpu: 64}

  - id: site/no-head-gpu
    match: {kinds: [RayCluster, RayJob, RayService, RayCronJob]}
    each: group
    require: group.role != 'head' || group.gpus == 0
    message: the head holds a GPU
    hint: move it to a worker group
    severity: warn

  - id: site/jobs-shut-down
    match: {kinds: [RayJob]}
    require: workload.gpus == 0 || object.spec.?shutdownAfterJobFinishes.orValue(false)
    message: the GPUs would stay taken after the job has finished
    hint: set shutdownAfterJobFinishes to true

exceptions:
  - rules: [site/gpu-cap]
    namespaces: [research-llm]
    until: 2027-01-31
    reason: OPS-123

# Their writes are not held to the policies.
controllers:
  - system:serviceaccount:ray-system:kuberay-operator
  - system:serviceaccount:jobset-system:jobset-controller-manager
