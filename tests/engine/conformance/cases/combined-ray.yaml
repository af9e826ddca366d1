# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.volumes: [{name: data, configMap: {name: c, items: [{key: k, path: rel/x}]}}]
    workerGroupSpecs[1].template.spec.initContainers: [{name: side, image: busybox:1.36, restartPolicy: Always}]
  expect: admit

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "1.5h"}
    rayClusterConfig.enableInTreeAutoscaling: true
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 20, stepSizePercent: 20}
      type: NewClusterWithIncrementalUpgrade
  expect: admit

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {size: 1Gi}}
    headGroupSpec.template.metadata: {labels: {team: "<a*63>"}}
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_enable_autoscaler_v2, value: "0"}]
    workerGroupSpecs[1].idleTimeoutSeconds: 60
  expect: deny
  refusedBy: operator
  denials:
    - ray/autoscaler-version-conflict headGroupSpec.template.spec.containers[0].env[0]

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: ""}
    rayClusterConfig.headGroupSpec.template.spec.containers[0].env: [{name: REDIS_PASSWORD, value: x}]
    rayClusterConfig.headGroupSpec.template.spec.containers[0].image: "registry.example:5000/a/b@sha256:<a*64>"
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].env: [{name: REDIS_PASSWORD, value: x}]
    headGroupSpec.template.spec.containers[0].lifecycle: {preStop: {exec: {command: [ray, stop]}}}
    upgradeStrategy: {type: None}
  expect: admit

- base: [RayJob]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteWorkers}
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteSelf}
    rayClusterSpec.gcsFaultToleranceOptions: {backend: rocksdb, redisAddress: r:1}
    rayClusterSpec.headGroupSpec.template.spec.containers[1]: {name: side, image: busybox:1.36}
    shutdownAfterJobFinishes: true
    suspend: true
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-redis-fields rayClusterSpec.gcsFaultToleranceOptions.redisAddress
    - rayjob/deletion-rules-shutdown deletionStrategy.deletionRules

- base: [RayJob]
  gates: RayClusterNetworkPolicy=true
  edit:
    backoffLimit: 2
    clusterSelector: {ray.io/cluster: shared}
    deletionStrategy: {deletionRules: [{condition: {jobStatus: SUCCEEDED, ttlSeconds: 0}, policy: DeleteWorkers}]}
    rayClusterSpec: null
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-selector deletionStrategy.deletionRules[0].policy
    - rayjob/selector-backoff backoffLimit

- base: [RayCluster]
  edit:
    autoscalerOptions: {env: [{name: LOG, value: x}]}
    enableInTreeAutoscaling: true
    headGroupSpec.resources: {CPU: "0"}
    headGroupSpec.template.spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Gt, values: ["1"]}]}]
    workerGroupSpecs[1].template.spec.tolerations: [{operator: Exists}]
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].labels: {"bad key": a}
    workerGroupSpecs[1].maxReplicas: 2147483647
    workerGroupSpecs[1].template.spec.containers[0].name: "<m*63>"
    workerGroupSpecs[1].template.spec.containers[0].securityContext: {runAsUser: 1000}
  expect: deny
  refusedBy: operator
  denials:
    - ray/group-labels workerGroupSpecs[1].labels[bad key]

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].volumeMounts: [{name: data, mountPath: /data, subPath: a..b}]
    headGroupSpec.template.spec.volumes: [{name: data, emptyDir: {}}]
    workerGroupSpecs[1].rayStartParams.num-cpus: ""
    workerGroupSpecs[1].resources: {CPU: "2"}
    workerGroupSpecs[1].template.spec.containers[0].resources.requests.memory: "8G"
  expect: admit

- base: [RayJob]
  gates: RayClusterHistoryServer=true
  edit:
    backoffLimit: 2
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteWorkers}
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteSelf}
    rayClusterSpec.historyServerOptions:
      collectorOptions:
        image: registry.example/collector:1
        env: [{name: STORAGE_BACKEND, value: azureblob}, {name: AZURE_STORAGE_ACCOUNT_URL, value: x}]
    rayClusterSpec.workerGroupSpecs[1].rayStartParams.metrics-export-port: "8080"
    rayClusterSpec.workerGroupSpecs[1].resources: {CPU: "2"}
    submissionMode: InteractiveMode
    entrypoint: null
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/interactive-backoff backoffLimit

- base: [RayCluster]
  edit:
    authOptions: {enableK8sTokenAuth: true, mode: token}
    autoscalerOptions: {env: [{name: LOG, value: x}]}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_enable_autoscaler_v2, value: "true"}]
    workerGroupSpecs[1].idleTimeoutSeconds: 60
  expect: admit
  warnings:
    - ray/v2-restart-policy workerGroupSpecs[0].template.spec.restartPolicy
    - ray/v2-restart-policy workerGroupSpecs[1].template.spec.restartPolicy

- base: [RayJob]
  edit:
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteWorkers}
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteSelf}
    runtimeEnvYAML: ""
  expect: admit

- base: [RayJob]
  edit:
    /metadata.generateName: "<n*42>"
    /metadata.name: "<n*42>x7k2p"
    backoffLimit: 2
    rayClusterSpec.workerGroupSpecs[1].rayStartParams.metrics-export-port: "8080"
    rayClusterSpec.workerGroupSpecs[1].resources: {CPU: "2"}
    rayClusterSpec.workerGroupSpecs[1].template.spec.containers[0].terminationMessagePolicy: FallbackToLogsOnError
    submissionMode: InteractiveMode
    entrypoint: null
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/interactive-backoff backoffLimit

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb}
    headGroupSpec.template.spec.containers[0].resources.limits.memory: 512Gi
    headGroupSpec.template.spec.containers[0].resources.requests.memory: "0.5Ti"
    headGroupSpec.template.spec.containers[0].volumeMounts: [{name: data, mountPath: /data, subPath: a..b}]
    headGroupSpec.template.spec.volumes: [{name: data, emptyDir: {}}]
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: NCCL_DEBUG, value: x}]
    workerGroupSpecs[1].template.spec.containers[0].livenessProbe: {httpGet: {path: /, port: 8265}}
  expect: admit

- base: [RayCluster]
  edit:
    authOptions: {enableK8sTokenAuth: true, mode: token}
    workerGroupSpecs[1].labels: {"bad key": a}
    workerGroupSpecs[1].template.spec.containers[0].resources.requests.memory: "8G"
  expect: deny
  refusedBy: operator
  denials:
    - ray/group-labels workerGroupSpecs[1].labels[bad key]

- base: [RayCluster]
  gates: RayClusterHistoryServer=true
  edit:
    headGroupSpec.template.spec.serviceAccountName: Trainer
    historyServerOptions:
      collectorOptions:
        image: registry.example/collector:1
        env: [{name: STORAGE_BACKEND, value: azureblob}, {name: AZURE_STORAGE_ACCOUNT_URL, value: x}]
    workerGroupSpecs[1].template.spec.containers[0].securityContext: {seccompProfile: {type: RuntimeDefault}}
  expect: deny
  refusedBy: child
  denials:
    - pod/reference-name headGroupSpec.template.spec.serviceAccountName

- base: [RayJob]
  edit:
    rayClusterSpec.workerGroupSpecs[1].groupName: "1gpu"
    rayClusterSpec.workerGroupSpecs[1].template.spec.containers[0].terminationMessagePolicy: FallbackToLogsOnError
    runtimeEnvYAML: ""
  expect: admit

- base: [RayJob]
  edit:
    rayClusterSpec.headGroupSpec.template.spec.containers[0].volumeMounts:
      - {name: data, mountPath: /a}
      - {name: data, mountPath: /b}
    rayClusterSpec.headGroupSpec.template.spec.containers[1]: {name: side, image: busybox:1.36}
    rayClusterSpec.headGroupSpec.template.spec.volumes: [{name: data, emptyDir: {}}]
    submissionMode: HTTPMode
  expect: admit

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    rayClusterConfig.workerGroupSpecs[1].groupName: gpu.a100
    rayClusterConfig.workerGroupSpecs[1].template.spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: In, values: [a]}]}]
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 100, stepSizePercent: 10}
      type: NewCluster
  expect: admit

- base: [RayCluster]
  gates: RayClusterMTLS=true
  edit:
    headGroupSpec.template.spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Gt, values: ["1"]}]}]
    tlsOptions: {enabled: true}
    workerGroupSpecs[1].rayStartParams.labels: ""
  expect: deny
  refusedBy: operator
  denials:
    - ray/start-param-labels workerGroupSpecs[1].rayStartParams[labels]

- base: [RayJob]
  edit:
    rayClusterSpec.headGroupSpec.template.spec.containers[1]: {name: side, image: busybox:1.36}
    rayClusterSpec.workerGroupSpecs[1].maxReplicas: 2147483647
    submissionMode: HTTPMode
  expect: admit

- base: [RayJob]
  edit:
    rayClusterSpec.headGroupSpec.template.spec.containers[0].volumeMounts:
      - {name: data, mountPath: /a}
      - {name: data, mountPath: /b}
    rayClusterSpec.headGroupSpec.template.spec.volumes: [{name: data, emptyDir: {}}]
    shutdownAfterJobFinishes: true
    suspend: true
  expect: admit

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: my.setting-1, value: x}]
    workerGroupSpecs[1].template.spec.restartPolicy: Always
  expect: deny
  refusedBy: operator
  denials:
    - ray/v2-restart-policy workerGroupSpecs[1].template.spec.restartPolicy

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].resources.limits: {cpu: "2", google.com/tpu: "1", memory: 8Gi}
    headGroupSpec.template.spec.priorityClassName: high
    workerGroupSpecs[1].template.spec.tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 5}]
  expect: admit

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "1.5h"}
    rayClusterConfig.headGroupSpec.template.spec.containers[0].env: [{name: REDIS_PASSWORD, value: x}]
    rayClusterConfig.headGroupSpec.template.spec.containers[0].image: "registry.example:5000/a/b@sha256:<a*64>"
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].resources.limits.cpu: "1"
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].resources.requests.cpu: null
  expect: admit

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].resources.limits: {cpu: "2", google.com/tpu: "1", memory: 8Gi}
    workerGroupSpecs[1].template.spec.containers[0].securityContext: {seccompProfile: {type: RuntimeDefault}}
  expect: admit

- base: [RayCluster]
  gates: RayJobDeletionPolicy=false
  edit:
    headGroupSpec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    workerGroupSpecs[1].labels: {ray.io/accelerator-type: H100}
    workerGroupSpecs[1].suspend: true
    workerGroupSpecs[1].template.spec.containers[0].resources.requests.memory: "8G"
  expect: deny
  refusedBy: operator
  denials:
    - ray/group-suspend-gate workerGroupSpecs[1].suspend

- base: [RayService]
  edit:
    rayClusterConfig.headGroupSpec.serviceType: NodePort
    rayClusterConfig.headGroupSpec.template.spec.volumes: [{name: data, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].resources.limits.cpu: "1"
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].resources.requests.cpu: null
  expect: admit
  warnings:
    - ray/dashboard-exposed rayClusterConfig.headGroupSpec.serviceType

- base: [RayJob]
  edit:
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteWorkers}
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteSelf}
    rayClusterSpec.autoscalerOptions: {version: v2}
    rayClusterSpec.enableInTreeAutoscaling: true
    rayClusterSpec.headGroupSpec.template.spec.containers[0].resources.requests.cpu: "2000m"
    rayClusterSpec.workerGroupSpecs[1].idleTimeoutSeconds: 60
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-workers-autoscaler deletionStrategy.deletionRules[0].policy

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].suspend: true
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: NCCL_DEBUG, value: x}]
    workerGroupSpecs[1].template.spec.containers[1]: {name: side}
    workerGroupSpecs[1].template.spec.restartPolicy: OnFailure
  expect: flag
  refusedBy: child
  warnings:
    - pod/image-required workerGroupSpecs[1].template.spec.containers[1].image

- base: [RayCluster]
  gates: RayClusterHistoryServer=true
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    historyServerOptions:
      collectorOptions: {image: registry.example/collector:1, env: [{name: STORAGE_BACKEND, value: gcs}]}
    workerGroupSpecs[1].labels: {ray.io/accelerator-type: H100}
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: NCCL_DEBUG, value: x}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/collector-backend-env historyServerOptions.collectorOptions.env

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].lifecycle: {preStop: {exec: {command: [ray, stop]}}}
    headGroupSpec.template.spec.containers[0].ports: [{name: a, containerPort: 7000, hostPort: 7000, protocol: TCP}]
    headGroupSpec.template.spec.hostNetwork: true
    workerGroupSpecs[1].template.spec.containers[0].name: "<m*63>"
  expect: admit

- base: [RayCluster]
  edit:
    workerGroupSpecs[1].groupName: GPU
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: NCCL_DEBUG, value: x}]
    workerGroupSpecs[1].template.spec.containers[0].ports: [{name: nccl, containerPort: 1, protocol: TCP}]
  expect: admit

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, redisPassword: {value: x}}
    headGroupSpec.template.spec.containers[0].ports: [{name: a, containerPort: 7000, hostPort: 7000, protocol: TCP}]
    headGroupSpec.template.spec.hostNetwork: true
    suspend: true
    workerGroupSpecs[1].groupName: "<g*63>"
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-redis-fields gcsFaultToleranceOptions.redisPassword

- base: [RayCluster]
  edit:
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_enable_autoscaler_v2, value: "true"}]
    headGroupSpec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    headGroupSpec.template.spec.volumes: [{name: data, configMap: {name: c, items: [{key: k, path: rel/x}]}}]
    upgradeStrategy: {type: Recreate}
    workerGroupSpecs[1].idleTimeoutSeconds: 60
  expect: admit
  warnings:
    - ray/v2-restart-policy workerGroupSpecs[0].template.spec.restartPolicy
    - ray/v2-restart-policy workerGroupSpecs[1].template.spec.restartPolicy

- base: [RayCluster]
  edit:
    headGroupSpec.template.metadata: {labels: {team: "<a*63>"}}
    headGroupSpec.template.spec.containers[0].lifecycle: {preStop: {exec: {command: [ray, stop]}}}
    headGroupSpec.template.spec.containers[0].securityContext: {seccompProfile: {type: Default}}
    upgradeStrategy: {type: None}
  expect: deny
  refusedBy: child
  denials:
    - pod/security-profile headGroupSpec.template.spec.containers[0].securityContext.seccompProfile.type

- base: [RayJob]
  edit:
    rayClusterSpec.autoscalerOptions: {version: v2}
    rayClusterSpec.enableInTreeAutoscaling: true
    rayClusterSpec.headGroupSpec.template.spec.containers[0].resources.requests.cpu: "2000m"
    rayClusterSpec.workerGroupSpecs[1].idleTimeoutSeconds: 60
    rayClusterSpec.workerGroupSpecs[1].rayStartParams.num-cpus: ""
    rayClusterSpec.workerGroupSpecs[1].resources: {CPU: "2"}
  expect: admit

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    workerGroupSpecs[1].idleTimeoutSeconds: 0
    workerGroupSpecs[1].suspend: false
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].resources.limits: {cpu: "2", google.com/tpu: "1", memory: 8Gi}
    headGroupSpec.template.spec.tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
    headGroupSpec.template.spec.volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
  expect: admit

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {size: 1Gi}}
    upgradeStrategy: {type: None}
    workerGroupSpecs: null
  expect: admit

- base: [RayJob]
  edit:
    /metadata.generateName: "<n*42>"
    /metadata.name: "<n*42>x7k2p"
    rayClusterSpec.headGroupSpec.template.spec.containers[0].resources.requests.cpu: "2000m"
  expect: admit

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    rayClusterConfig.headGroupSpec.template.spec.volumes: [{name: data, nfs: {path: /exports, server: nfs}}]
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].resources.limits.cpu: "1"
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].resources.requests.cpu: null
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 20, stepSizePercent: 20}
      type: NewClusterWithIncrementalUpgrade
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].securityContext: {privileged: true}
    workerGroupSpecs[1].groupName: "<g*63>"
    workerGroupSpecs[1].labels: {ray.io/accelerator-type: H100}
  expect: admit

- base: [RayCluster]
  gates: RayClusterNetworkPolicy=true
  edit:
    gcsFaultToleranceOptions: {redisAddress: redis:6379}
    headGroupSpec.rayStartParams.redis-password: x
    headGroupSpec.template.spec.volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
    networkPolicy: {head: {ingressRules: [{}]}, mode: DenyAllIngress}
    upgradeStrategy: {type: Recreate}
  expect: deny
  refusedBy: operator
  denials:
    - ray/ft-redis-password headGroupSpec.rayStartParams[redis-password]

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.metadata: {labels: {team: "<a*63>"}}
    workerGroupSpecs[1].groupName: "1gpu"
    workerGroupSpecs[1].idleTimeoutSeconds: 60
    workerGroupSpecs[1].labels: {ray.io/accelerator-type: H100}
  expect: admit

- base: [RayJob]
  edit:
    rayClusterSpec.workerGroupSpecs[1].rayStartParams.num-cpus: ""
    rayClusterSpec.workerGroupSpecs[1].resources: {CPU: "2"}
    rayClusterSpec.workerGroupSpecs[1].template.spec.serviceAccountName: team.a
    runtimeEnvYAML: |
      pip:
      - torch
      env_vars:
        A: '1'
  expect: admit

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {claimName: gcs}}
    workerGroupSpecs[1].groupName: gpu.a100
  expect: admit

- base: [RayCluster]
  gates: RayClusterHistoryServer=true
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    historyServerOptions:
      collectorOptions:
        image: registry.example/collector:1
        env: [{name: STORAGE_BACKEND, value: s3}, {name: S3_REGION, value: x}]
    workerGroupSpecs[1].template.spec.hostname: node
    workerGroupSpecs[1].template.spec.restartPolicy: Never
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
    headGroupSpec.template.spec.volumes: [{name: data, csi: {driver: gcsfuse.csi.storage.gke.io}}]
    workerGroupSpecs[1].groupName: gpu.a100
    workerGroupSpecs[1].template.spec.containers[0].livenessProbe: {httpGet: {port: dashboard}}
  expect: admit

- base: [RayJob]
  edit:
    rayClusterSpec.headGroupSpec.template.spec.containers[0].resources.requests.cpu: "2000m"
    rayClusterSpec.workerGroupSpecs[1].template.spec.serviceAccountName: team.a
    shutdownAfterJobFinishes: true
    ttlSecondsAfterFinished: 60
  expect: admit

- base: [RayService]
  edit:
    rayClusterConfig.headGroupSpec.serviceType: NodePort
    rayClusterConfig.headGroupSpec.template.spec.restartPolicy: Always
    rayClusterConfig.workerGroupSpecs[1].groupName: gpu.a100
    rayClusterConfig.workerGroupSpecs[1].template.metadata: {labels: {team: ""}}
  expect: admit
  warnings:
    - ray/dashboard-exposed rayClusterConfig.headGroupSpec.serviceType

- base: [RayJob]
  edit:
    /metadata.generateName: "<n*42>"
    /metadata.name: "<n*42>x7k2p"
    rayClusterSpec.autoscalerOptions: {env: [{name: KUBERAY_GEN_AUTOSCALER_START_CMD, value: x}]}
    rayClusterSpec.enableInTreeAutoscaling: true
    rayClusterSpec.workerGroupSpecs[1].rayStartParams.num-cpus: ""
    rayClusterSpec.workerGroupSpecs[1].resources: {CPU: "2"}
    shutdownAfterJobFinishes: true
    ttlSecondsAfterFinished: 60
  expect: deny
  refusedBy: operator
  denials:
    - ray/autoscaler-reserved-env rayClusterSpec.autoscalerOptions.env[0]

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {claimName: gcs}}
    headGroupSpec.template.spec.containers[0].ports: [{name: a, containerPort: 7000, hostPort: 7000, protocol: TCP}]
    headGroupSpec.template.spec.hostNetwork: true
    workerGroupSpecs[1].rayStartParams.metrics-export-port: "8080"
    workerGroupSpecs[1].resources: {CPU: "2"}
    workerGroupSpecs[1].template.spec.containers[0].ports: [{name: nccl, containerPort: 7000, protocol: TCP}]
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    headGroupSpec.template.spec.volumes: [{name: data, configMap: {name: c, items: [{key: k, path: rel/x}]}}]
    workerGroupSpecs[1].groupName: "<g*40>"
  expect: admit

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "1.5h"}
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.volumes: [{name: data, configMap: {name: c, items: [{key: k, path: rel/x}]}}]
    workerGroupSpecs[1].labels: {zone: a}
    workerGroupSpecs[1].template.spec.containers[0].ports: [{name: nccl, containerPort: 1, protocol: TCP}]
  expect: admit

- base: [RayCluster]
  edit:
    /metadata.generateName: "<n*48>"
    /metadata.name: "<n*48>x7k2p"
    headGroupSpec.template.spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
    workerGroupSpecs[1].template.spec.containers[0].ports: [{name: tensorboard-web, containerPort: 7000, protocol: TCP}]
  expect: admit

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "1.5h"}
    rayClusterConfig.headGroupSpec.template.spec.nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    rayClusterConfig.workerGroupSpecs[1].groupName: gpu.a100
    upgradeStrategy: {type: NewCluster}
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
    workerGroupSpecs[1].template.spec.containers[0].livenessProbe: {httpGet: {port: dashboard}}
    workerGroupSpecs[1].template.spec.tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 5}]
  expect: admit

- base: [RayCluster]
  edit:
    autoscalerOptions: {env: [{name: LOG, value: x}]}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].env:
      - {name: REDIS_PASSWORD, value: x}
      - name: T
        valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
    headGroupSpec.template.spec.volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
  expect: admit

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].env:
      - {name: T, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a/b']"}}}
    workerGroupSpecs[1].idleTimeoutSeconds: 60
    workerGroupSpecs[1].template.spec.containers[0].readinessProbe:
      httpGet: {path: /, port: 8265}
      successThreshold: 2
  expect: admit

- base: [RayCluster]
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    gcsFaultToleranceOptions: {redisAddress: redis:6379, storage: {size: 1Gi}}
    headGroupSpec.template.spec.volumes: [{name: data, configMap: {name: c, items: [{key: k, path: rel/x}]}}]
    workerGroupSpecs[1].template.spec.containers[0].securityContext: {runAsUser: 1000}
    workerGroupSpecs[1].template.spec.restartPolicy: Never
  expect: deny
  refusedBy: operator
  denials:
    - ray/ft-storage-needs-rocksdb gcsFaultToleranceOptions.storage

- base: [RayCluster]
  gates: RayClusterNetworkPolicy=true
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    networkPolicy: {mode: DenyAll, workerGroups: [{groupName: gone}]}
    workerGroupSpecs[1].idleTimeoutSeconds: 60
    workerGroupSpecs[1].numOfHosts: 4
    workerGroupSpecs[1].template.spec.hostname: node
  expect: deny
  refusedBy: operator
  denials:
    - ray/network-policy-unknown-group networkPolicy.workerGroups[0].groupName
  warnings:
    - ray/network-policy-dns networkPolicy

- base: [RayCluster]
  edit:
    headGroupSpec.template.metadata: {annotations: {note: "any text, even\nlines"}}
    headGroupSpec.template.spec.containers[0].ports: [{name: a, containerPort: 7000, hostPort: 7000, protocol: TCP}]
    headGroupSpec.template.spec.hostNetwork: true
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: my.setting-1, value: x}]
  expect: admit

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true,RayClusterMTLS=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {size: 1Gi}}
    tlsOptions: {enabled: true}
    upgradeStrategy: {type: None}
  expect: admit

- base: [RayJob]
  edit:
    rayClusterSpec.workerGroupSpecs[1].rayStartParams.num-cpus: ""
    rayClusterSpec.workerGroupSpecs[1].resources: {CPU: "2"}
    rayClusterSpec.workerGroupSpecs[1].template.spec.serviceAccountName: team.a
    runtimeEnvYAML: |
      pip:
      - torch
      env_vars:
        A: '1'
    submissionMode: HTTPMode
  expect: admit

- base: [RayJob]
  edit:
    /metadata.generateName: "<n*42>"
    /metadata.name: "<n*42>x7k2p"
    rayClusterSpec.autoscalerOptions: {version: v2}
    rayClusterSpec.enableInTreeAutoscaling: true
    rayClusterSpec.workerGroupSpecs[1].groupName: GPU
    rayClusterSpec.workerGroupSpecs[1].idleTimeoutSeconds: 60
  expect: admit

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    autoscalerOptions: {idleTimeoutSeconds: 0}
    enableInTreeAutoscaling: true
    gcsFaultToleranceOptions: {backend: rocksdb}
    upgradeStrategy: {type: None}
  expect: admit

- base: [RayService]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: ""}
    rayClusterConfig.enableInTreeAutoscaling: true
    rayClusterConfig.gcsFaultToleranceOptions: {backend: rocksdb, storage: {claimName: gcs}}
    rayClusterConfig.workerGroupSpecs[1].template.spec.securityContext: {fsGroup: 100}
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 20, stepSizePercent: 21}
      type: NewClusterWithIncrementalUpgrade
  expect: deny
  refusedBy: operator
  denials:
    - rayservice/step-above-surge upgradeStrategy.clusterUpgradeOptions.stepSizePercent
  warnings:
    - rayservice/shared-storage rayClusterConfig.gcsFaultToleranceOptions.storage.claimName

- base: [RayJob]
  edit:
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteWorkers}
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteSelf}
    rayClusterSpec.workerGroupSpecs[1].rayStartParams.num-cpus: ""
    rayClusterSpec.workerGroupSpecs[1].resources: {CPU: "2"}
    shutdownAfterJobFinishes: true
    ttlSecondsAfterFinished: 60
  expect: deny
  refusedBy: operator
  denials:
    - rayjob/deletion-rules-shutdown deletionStrategy.deletionRules

- base: [RayService]
  edit:
    rayClusterConfig.headGroupSpec.template.spec.activeDeadlineSeconds: -1
    rayClusterConfig.headGroupSpec.template.spec.containers[0].env: [{name: REDIS_PASSWORD, value: x}]
    rayClusterConfig.headGroupSpec.template.spec.containers[0].image: "registry.example:5000/a/b@sha256:<a*64>"
    rayClusterConfig.workerGroupSpecs[1].groupName: gpu.a100
  expect: deny
  refusedBy: child
  denials:
    - pod/active-deadline rayClusterConfig.headGroupSpec.template.spec.activeDeadlineSeconds

- base: [RayJob]
  edit:
    deletionStrategy:
      deletionRules:
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteWorkers}
        - {condition: {jobStatus: SUCCEEDED, ttlSeconds: 30}, policy: DeleteSelf}
    runtimeEnvYAML: |
      pip:
      - torch
      env_vars:
        A: '1'
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].env:
      - name: T
        valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
    headGroupSpec.template.spec.volumes: [{name: data, csi: {driver: gcsfuse.csi.storage.gke.io}}]
    workerGroupSpecs[1].maxReplicas: 1
    workerGroupSpecs[1].template.spec.containers[0].env: [{name: my.setting-1, value: x}]
  expect: admit

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    rayClusterConfig.workerGroupSpecs[1].suspend: true
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].ports:
      - {name: nccl, containerPort: 65535, protocol: TCP}
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 100, stepSizePercent: 10}
      type: NewClusterWithIncrementalUpgrade
  expect: deny
  refusedBy: operator
  denials:
    - ray/group-suspend-autoscaler rayClusterConfig.workerGroupSpecs[1].suspend

- base: [RayJob]
  edit:
    backoffLimit: 2
    rayClusterSpec.headGroupSpec.template.spec.containers[0].resources.requests.cpu: "2000m"
    rayClusterSpec.headGroupSpec.template.spec.containers[1]: {name: side, image: busybox:1.36}
    rayClusterSpec.workerGroupSpecs[1].rayStartParams.metrics-export-port: "8080"
    rayClusterSpec.workerGroupSpecs[1].resources: {CPU: "2"}
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.serviceType: NodePort
    headGroupSpec.template.spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}]
    workerGroupSpecs[1].rayStartParams.num-cpus: ""
    workerGroupSpecs[1].resources: {CPU: "2"}
  expect: admit
  warnings:
    - ray/dashboard-exposed headGroupSpec.serviceType

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {size: 1Gi}}
    headGroupSpec.template.spec.containers[0].securityContext: {privileged: true}
    headGroupSpec.template.spec.volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
    workerGroupSpecs[1].template.spec.containers[0].resources.requests.memory: "8G"
  expect: admit

- base: [RayCluster]
  edit:
    enableInTreeAutoscaling: true
    headGroupSpec.template.spec.containers[0].resources.claims: [{name: gpu}]
    headGroupSpec.template.spec.resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
    headServiceAnnotations: {"bad key": x}
    workerGroupSpecs[1].suspend: false
    workerGroupSpecs[1].template.spec.containers[0].securityContext: {capabilities: {add: [IPC_LOCK]}}
  expect: deny
  refusedBy: child
  denials:
    - ray/head-service-invalid headServiceAnnotations[bad key]

- base: [RayCluster]
  edit:
    /metadata.name: "<n*53>"
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    workerGroupSpecs[1].groupName: "1gpu"
    workerGroupSpecs[1].template.spec.restartPolicy: Never
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].env: [{name: T, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}]
    workerGroupSpecs[1].labels: {zone: a}
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
    upgradeStrategy: {type: Recreate}
    workerGroupSpecs[1].groupName: "1gpu"
    workerGroupSpecs[1].suspend: true
  expect: admit

- base: [RayJob]
  edit:
    rayClusterSpec.workerGroupSpecs[1].groupName: "1gpu"
    rayClusterSpec.workerGroupSpecs[1].template.spec.containers[0].resources.limits.cpu: "1500m"
    rayClusterSpec.workerGroupSpecs[1].template.spec.containers[0].resources.requests.cpu: "1.5"
    submissionMode: InteractiveMode
    entrypoint: null
  expect: admit

- base: [RayCluster]
  edit:
    headGroupSpec.template.spec.containers[0].ports: [{name: a, containerPort: 7000, hostPort: 7000, protocol: TCP}]
    headGroupSpec.template.spec.containers[0].volumeMounts: [{name: data, mountPath: /data, subPath: a..b}]
    headGroupSpec.template.spec.hostNetwork: true
    headGroupSpec.template.spec.volumes: [{name: data, emptyDir: {}}]
    workerGroupSpecs[1].template.spec.containers[0].volumeMounts: [{name: dataset, mountPath: /data}]
    workerGroupSpecs[1].template.spec.initContainers: [{name: side, image: busybox:1.36, restartPolicy: Always}]
    workerGroupSpecs[1].template.spec.volumes: [{name: data, emptyDir: {}}]
  expect: flag
  refusedBy: child
  warnings:
    - pod/mount-volume workerGroupSpecs[1].template.spec.containers[0].volumeMounts[0].name

- base: [RayService]
  edit:
    rayClusterConfig.headGroupSpec.template.spec.restartPolicy: Always
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].ports:
      - {name: nccl, containerPort: 65535, protocol: TCP}
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].resources.limits.cpu: "1"
    rayClusterConfig.workerGroupSpecs[1].template.spec.containers[0].resources.requests.cpu: null
  expect: admit

- base: [RayCluster]
  gates: RayClusterHistoryServer=true
  edit:
    autoscalerOptions: {version: v2}
    enableInTreeAutoscaling: true
    headGroupSpec.template.metadata: {annotations: {Example.COM/note: x}}
    headGroupSpec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    historyServerOptions:
      collectorOptions:
        image: registry.example/collector:1
        env: [{name: STORAGE_BACKEND, value: gcs}, {name: GCS_BUCKET, value: x}]
    workerGroupSpecs[1].template.spec.restartPolicy: Always
  expect: deny
  refusedBy: operator
  denials:
    - ray/v2-restart-policy workerGroupSpecs[1].template.spec.restartPolicy

- base: [RayService]
  edit:
    /metadata.generateName: "<n*42>"
    /metadata.name: "<n*42>x7k2p"
    rayClusterConfig.workerGroupSpecs[1].suspend: true
    rayClusterConfig.workerGroupSpecs[1].template.spec.volumes: [{name: data}]
  expect: admit
