# A cookbook: keep the policies that you want, and change the numbers and names.
# Try it with `anteroom audit -A --config site.yaml`, or give it to the chart as `config`.
# For each policy, passing/ and failing/ hold a manifest of the same name.

policies:
  # A RayCronJob does not hand its labels down to its RayJobs, so Kueue does not queue those.
  - id: site/queue
    requireLabels: [kueue.x-k8s.io/queue-name]
    hint: name your team's LocalQueue; `kubectl get localqueues` lists them

  - id: site/images
    images:
      allow: [registry.example.com/*, docker.io/rayproject/*]
      denyTags: [latest, nightly*]

  - id: site/gpu-cap
    require: workload.gpus <= 64
    message: the workload can scale to more than 64 GPUs
    hint: lower the number of Pods, or their GPUs

  - id: site/run-time
    match: {kinds: [RayJob, RayCronJob, JobSet, TrainJob]}
    require: has(workload.deadline) && workload.deadline <= duration('72h')
    message: the job may run for more than 72 hours, retries included
    hint: set activeDeadlineSeconds, in a JobSet on every Job

  # The Pods of the other kinds of job end with the job.
  - id: site/jobs-shut-down
    match: {kinds: [RayJob, RayCronJob]}
    require: >-
      workload.gpus == 0 || workload.rayJob.?shutdownAfterJobFinishes.orValue(false)
      && workload.rayJob.?ttlSecondsAfterFinished.orValue(0) <= 3600
    message: the GPUs would stay taken after the job has finished
    hint: set shutdownAfterJobFinishes to true, with a ttlSecondsAfterFinished of at most 3600

  - id: site/scale-to-zero
    match: {kinds: [RayCluster]}
    require: >-
      workload.gpus == 0 || workload.groups.all(g, g.gpus == 0 || g.minPods == 0) && (workload.ray.workerGroupSpecs
      + [?workload.ray.?autoscalerOptions]).all(options, options.?idleTimeoutSeconds.orValue(60) <= 600)
    message: the cluster would keep GPUs while it is idle
    hint: keep GPUs in autoscaled worker groups with minReplicas 0, and idleTimeoutSeconds at 600 or less

  - id: site/dashboard
    require: >-
      !has(workload.ray) || workload.ray.?authOptions.?mode.orValue('') == 'token' || [workload.ray.headGroupSpec].all(h,
      !h.?enableIngress.orValue(false) && [?h.?serviceType, ?h.?headService.?spec.?type].all(t, t == 'ClusterIP'))
    message: anyone who reaches the Ray dashboard can run code in the cluster
    hint: use a ClusterIP Service and no Ingress, or set authOptions.mode to token

  - id: site/credentials
    each: container
    require: container.literalEnv.all(name, !name.matches('(?i)(TOKEN|SECRET|PASSWORD|(API|ACCESS)_KEY)$'))
    message: a credential is written out in env
    hint: use valueFrom.secretKeyRef

  - id: site/runtime-env-credentials
    require: workload.runtimeEnvVars.all(name, !name.matches('(?i)(TOKEN|SECRET|PASSWORD|(API|ACCESS)_KEY)$'))
    message: a credential is written out in a runtime env
    hint: give it to the Ray containers with valueFrom.secretKeyRef, and Ray's workers inherit it

  # IPC_LOCK lets RDMA pin memory.
  - id: site/privileged
    each: container
    require: >-
      !container.spec.?securityContext.?privileged.orValue(false)
      && container.spec.?securityContext.?capabilities.?add.orValue([]).all(name, name == 'IPC_LOCK')
    message: the container is privileged, or adds a capability other than IPC_LOCK
    hint: remove that from its securityContext

  - id: site/host-access
    each: group
    require: >-
      [group.template.spec].all(pod, !(true in [?pod.?hostNetwork, ?pod.?hostPID, ?pod.?hostIPC])
      && pod.?volumes.orValue([]).all(volume, !volume.?hostPath.?path.hasValue()))
    message: the Pods use the node's network, processes or files
    hint: remove hostNetwork, hostPID, hostIPC and hostPath volumes

exceptions:
  - rules: [site/gpu-cap]
    namespaces: [research-llm]
    names: [pretrain-*]
    until: 2027-01-31
    reason: OPS-123
