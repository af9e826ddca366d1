# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "a,b:c", action: FailJobSet}]}
    replicatedJobs[0].template.spec.template.spec.serviceAccountName: team.a
    replicatedJobs[1].template.spec.successPolicy: {rules: [{succeededIndexes: "0-9"}]}
    replicatedJobs[1].template.spec.template.metadata: {labels: {v: "1.2_3-4"}}
  expect: deny
  refusedBy: child
  denials:
    - job/success-policy-indexes replicatedJobs[1].template.spec.successPolicy.rules[0].succeededIndexes

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "<r*128>", action: FailJobSet}]}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    replicatedJobs[1].template.spec.template.metadata: {labels: {v: "1.2_3-4"}}
  expect: admit

- base: [JobSet]
  edit:
    /metadata.generateName: "<n*40>"
    /metadata.name: "<n*40>x7k2p"
    replicatedJobs[1].template.spec.template.spec.containers[0].lifecycle: {preStop: {exec: {command: [ray, stop]}}}
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: ckpt, mountPath: /ckpt}]
    volumeClaimPolicies:
      - retentionPolicy: {whenDeleted: Retain}
        templates:
          - {metadata: {name: ckpt}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}}
  expect: admit

- base: [JobSet]
  edit:
    coordinator: {replicatedJob: workers}
    failurePolicy: {maxRestarts: 3, restartStrategy: Recreate}
    replicatedJobs[1].replicas: 0
    replicatedJobs[1].template.spec.template.spec.containers[0].securityContext: {runAsUser: 1000}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/coordinator-job-index coordinator.jobIndex

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.podReplacementPolicy: Failed
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.cpu: null
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests.cpu: "1"
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: data}]
  expect: admit

- base: [JobSet]
  edit:
    /metadata.generateName: "<n*40>"
    /metadata.name: "<n*40>x7k2p"
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "a,b:c", action: FailJobSet}]}
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: ckpt, mountPath: /ckpt}]
    startupPolicy: {startupPolicyOrder: InOrder}
    volumeClaimPolicies:
      - retentionPolicy: {whenDeleted: Retain}
        templates:
          - {metadata: {name: ckpt}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}}
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.completions: 100
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits:
      cpu: "2"
      memory: 8Gi
      nvidia.com/gpu: "8"
    successPolicy: {operator: Any, targetReplicatedJobs: [driver]}
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.podFailurePolicy:
      rules: [{action: FailJob, onExitCodes: {operator: In, containerName: main, values: [42]}}]
    replicatedJobs[1].template.spec.template.spec.containers[0].securityContext: {runAsUser: 1000}
    replicatedJobs[1].template.spec.template.spec.initContainers:
      - {name: side, image: busybox:1.36, readinessProbe: {httpGet: {path: /, port: 8265}}, restartPolicy: Always}
    replicatedJobs[1].template.spec.template.spec.restartPolicy: Never
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: FailJobSet, targetReplicatedJobs: [workers]}]}
    replicatedJobs[0].template.spec.template.spec.tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 5}]
    replicatedJobs[1].dependsOn: [{name: driver, status: Ready}]
  expect: admit

- base: [JobSet]
  gates: RestartJob=true
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: RestartJob}]}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.claims: [{name: gpu}]
    replicatedJobs[1].replicas: 1024
    replicatedJobs[1].template.spec.template.spec.containers[0].image: "registry.example:5000/a/b@sha256:<a*64>"
    replicatedJobs[1].template.spec.template.spec.containers[0].lifecycle: {preStop: {exec: {command: [ray, stop]}}}
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-claim-ref replicatedJobs[0].template.spec.template.spec.containers[0].resources.claims[0].name

- base: [JobSet]
  edit:
    failurePolicy: {maxRestarts: 3, restartStrategy: Recreate}
    replicatedJobs[1].template.spec.template.spec.affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {labelSelector: {matchExpressions: [{key: a, operator: In}]}, topologyKey: zone}
    replicatedJobs[1].template.spec.template.spec.containers[0].livenessProbe: {httpGet: {port: dashboard}}
    replicatedJobs[1].template.spec.template.spec.runtimeClassName: nvidia
  expect: deny
  refusedBy: child
  denials:
    - pod/pod-affinity replicatedJobs[1].template.spec.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector.matchExpressions[0].values

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].name: main-
    replicatedJobs[1].template.spec.template.spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: In, values: [a]}]}]
    successPolicy: {operator: Any, targetReplicatedJobs: [driver]}
    ttlSecondsAfterFinished: 60
  expect: deny
  refusedBy: child
  denials:
    - pod/container-name replicatedJobs[0].template.spec.template.spec.containers[0].name

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "", action: FailJobSet}]}
    replicatedJobs[1].template.spec.template.metadata: {labels: {"<k*64>": x}}
    replicatedJobs[1].template.spec.template.spec.initContainers: [{name: side, image: busybox:1.36}]
  expect: deny
  refusedBy: child
  denials:
    - "pod/labels replicatedJobs[1].template.spec.template.metadata.labels[<k*64>]"

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].env: [{name: EMPTY}]
    replicatedJobs[0].template.spec.template.spec.containers[0].terminationMessagePolicy: FallbackToLogsOnError
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits:
      cpu: "2"
      memory: 8Gi
      nvidia.com/gpu: "1"
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests:
      cpu: "2"
      memory: 8Gi
      nvidia.com/gpu: "1000m"
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.hugepages-2Mi: 1Gi
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
    replicatedJobs[1].template.spec.backoffLimitPerIndex: 1
    replicatedJobs[1].template.spec.template.metadata: {labels: {v: "1.2_3-4"}}
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: data, nfs: {path: /exports, server: nfs}}]
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.cpu: 0.25
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.cpu: 0.25
    replicatedJobs[0].template.spec.template.spec.containers[0].ports: [{name: nccl, containerPort: 7000}]
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests.cpu: 0.1
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.cpu: "1"
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: onOOM, action: FailJobSet}]}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.hugepages-2Mi: 1Gi
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
    replicatedJobs[1].template.spec.template.spec.containers[0].name: "<m*63>"
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {maxRestarts: 3, restartStrategy: Recreate}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.hugepages-2Mi: 1Gi
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.memory: "8G"
  expect: deny
  refusedBy: child
  denials:
    - pod/request-above-limit replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests[memory]

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "a,b:c", action: FailJobSet}]}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.hugepages-2Mi: 2Gi
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
    replicatedJobs[1].template.spec.podReplacementPolicy: Failed
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.claims: [{name: gpu}]
    replicatedJobs[1].template.spec.template.spec.resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-limit-equal replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests[hugepages-2Mi]

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "", action: FailJobSet}]}
    replicatedJobs[0].template.spec.template.metadata: {annotations: {note: "any text, even\nlines"}}
    replicatedJobs[0].template.spec.template.spec.containers[0].livenessProbe: {httpGet: {path: /, port: 8265}}
    replicatedJobs[1].template.spec.parallelism: 100000
  expect: admit
  defaults:
    failurePolicy.rules[0].name: failurePolicyRule0

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.memory: "8G"
    replicatedJobs[1].template.spec.template.spec.containers[0].env:
      - {name: T, valueFrom: {fieldRef: {fieldPath: status.hostIPs}}}
    replicatedJobs[1].template.spec.template.spec.containers[0].lifecycle: {preStop: {exec: {command: [ray, stop]}}}
  expect: admit

- base: [JobSet]
  edit:
    /metadata.generateName: "<n*40>"
    /metadata.name: "<n*40>x7k2p"
    replicatedJobs[0].template.spec.template.metadata: {annotations: {Example.COM/note: x}}
    replicatedJobs[0].template.spec.template.spec.containers[0].terminationMessagePolicy: FallbackToLogsOnError
  expect: admit

- base: [JobSet]
  edit:
    managedBy: "example.com/<m*51>"
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.claims: [{name: gpu}]
    replicatedJobs[0].template.spec.template.spec.resourceClaims: [{name: gpu}]
    replicatedJobs[1].template.spec.template.spec.runtimeClassName: nvidia
    replicatedJobs[1].template.spec.parallelism: null
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-claim replicatedJobs[0].template.spec.template.spec.resourceClaims[0]

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].ports:
      - {name: tensorboard-web, containerPort: 7000, protocol: TCP}
    replicatedJobs[0].template.spec.template.spec.containers[0].volumeMounts:
      - {name: data, mountPath: /a}
      - {name: data, mountPath: /b}
    replicatedJobs[0].template.spec.template.spec.volumes: [{name: data, emptyDir: {}}]
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits:
      cpu: "2"
      memory: 8Gi
      nvidia.com/gpu: "1"
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests:
      cpu: "2"
      memory: 8Gi
      nvidia.com/gpu: "1000m"
  expect: admit

- base: [JobSet]
  gates: RestartJob=true
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: a, action: RestartJob}]}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.claims: [{name: gpu}]
    replicatedJobs[1].replicas: 1024
    replicatedJobs[1].template.spec.template.spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Gt, values: ["1"]}]}]
    replicatedJobs[1].template.spec.template.spec.initContainers: [{name: side, image: busybox:1.36}]
  expect: deny
  refusedBy: child
  denials:
    - pod/resource-claim-ref replicatedJobs[0].template.spec.template.spec.containers[0].resources.claims[0].name

- base: [JobSet]
  edit:
    /metadata.name: "<n*53>"
    replicatedJobs[0].template.spec.completionMode: NonIndexed
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.memory: "8G"
    replicatedJobs[1].template.spec.completionMode: NonIndexed
    replicatedJobs[1].template.spec.completions: 100
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.cpu: "1"
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests.cpu: null
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].env: [{name: EMPTY}]
    replicatedJobs[1].template.spec.backoffLimitPerIndex: 1
    replicatedJobs[1].template.spec.template.spec.containers[0].securityContext: {capabilities: {add: [IPC_LOCK]}}
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].env:
      - {name: T, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    replicatedJobs[1].template.spec.podFailurePolicy:
      rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [0]}}]
    replicatedJobs[1].template.spec.template.spec.restartPolicy: Never
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].securityContext:
      seccompProfile: {type: RuntimeDefault}
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: ckpt, mountPath: /ckpt}]
    replicatedJobs[1].template.spec.parallelism: null
    volumeClaimPolicies:
      - retentionPolicy: {whenDeleted: Retain}
        templates:
          - {metadata: {name: ckpt}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}}
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.cpu: 0.25
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.cpu: 0.25
    replicatedJobs[0].template.spec.template.spec.containers[0].env:
      - {name: T, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    replicatedJobs[0].template.spec.template.spec.tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 5}]
  expect: admit

- base: [JobSet]
  edit:
    /metadata.name: "<n*25>"
    coordinator: {replicatedJob: workers}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.hugepages-2Mi: 1Gi
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: data, nfs: {path: /exports, server: nfs}}]
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].env:
      - {name: T, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: data, csi: {driver: ""}}]
    suspend: true
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-required replicatedJobs[1].template.spec.template.spec.volumes[0].csi.driver

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.initContainers:
      - {name: side, image: busybox:1.36, restartPolicy: Always}
    replicatedJobs[0].template.spec.template.spec.tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 5}]
    replicatedJobs[1].template.spec.parallelism: 100000
  expect: admit

- base: [JobSet]
  edit:
    network: {subdomain: mesh}
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.cpu: "2000m"
    replicatedJobs[1].template.spec.template.metadata: {labels: {team: ""}}
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: Never}
    replicatedJobs[1].template.spec.activeDeadlineSeconds: 600
    replicatedJobs[1].template.spec.template.metadata: {labels: {team: "<a*63>"}}
  expect: deny
  refusedBy: child
  denials:
    - pod/topology-spread replicatedJobs[0].template.spec.template.spec.topologySpreadConstraints[0].whenUnsatisfiable

- base: [JobSet]
  edit:
    network: {}
    replicatedJobs[0].template.spec.template.spec.containers[0].env:
      - name: T
        valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
    replicatedJobs[0].template.spec.template.spec.hostname: node
    replicatedJobs[1].template.spec.managedBy: example.com/runner
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].ports: [{name: a, containerPort: 7000, hostPort: 7000}]
    replicatedJobs[0].template.spec.template.spec.hostNetwork: true
    replicatedJobs[0].template.spec.template.spec.tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 5}]
    failurePolicy: {rules: [{action: FailJobSet}, {action: FailJobSet}], restartStrategy: Recreate}
  expect: admit
  defaults:
    failurePolicy.rules[0].name: failurePolicyRule0
    failurePolicy.rules[1].name: failurePolicyRule1

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "<r*128>", action: FailJobSet}]}
    network: {publishNotReadyAddresses: false}
    replicatedJobs[1].template.spec.completions: null
    replicatedJobs[1].template.spec.parallelism: null
  expect: admit

- base: [JobSet]
  gates: InPlaceRestart=true
  edit:
    /metadata.name: "<n*25>"
    coordinator: {replicatedJob: workers}
    failurePolicy: {restartStrategy: InPlaceRestart}
    replicatedJobs[0].template.spec.backoffLimit: 2147483647
    replicatedJobs[0].template.spec.podReplacementPolicy: Failed
    replicatedJobs[1].template.spec.backoffLimit: 2147483647
    replicatedJobs[1].template.spec.backoffLimitPerIndex: 1
    replicatedJobs[1].template.spec.template.spec.containers[0].securityContext: {capabilities: {add: [IPC_LOCK]}}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/in-place-replacement-policy replicatedJobs[1].template.spec.podReplacementPolicy

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.ephemeral-storage: 10Gi
    replicatedJobs[0].template.spec.template.spec.priorityClassName: high
    replicatedJobs[1].template.spec.backoffLimitPerIndex: 1
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: data, emptyDir: {sizeLimit: "-1Gi"}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-value replicatedJobs[1].template.spec.template.spec.volumes[0].emptyDir.sizeLimit

- base: [JobSet]
  gates: InPlaceRestart=true
  edit:
    failurePolicy: {restartStrategy: InPlaceRestart}
    replicatedJobs[0].template.spec.backoffLimit: 2147483647
    replicatedJobs[0].template.spec.podReplacementPolicy: Failed
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.hugepages-2Mi: 1Gi
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.hugepages-2Mi: 1Gi
    replicatedJobs[1].template.spec.backoffLimit: 2147483647
    replicatedJobs[1].template.spec.backoffLimitPerIndex: 1
    replicatedJobs[1].template.spec.completions: 8
    replicatedJobs[1].template.spec.podReplacementPolicy: Failed
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits:
      cpu: "2"
      google.com/tpu: "1"
      memory: 8Gi
    replicatedJobs[1].template.spec.template.spec.restartPolicy: Never
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/in-place-completions replicatedJobs[1].template.spec.completions

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].env: [{name: EMPTY}]
    replicatedJobs[0].template.spec.template.spec.containers[0].ports:
      - {name: nccl, containerPort: 7000, protocol: tcp}
    replicatedJobs[1].name: "0"
    replicatedJobs[1].template.spec.backoffLimitPerIndex: 1
    replicatedJobs[1].template.spec.maxFailedIndexes: 1
    replicatedJobs[1].template.spec.template.spec.restartPolicy: Never
  expect: deny
  refusedBy: child
  denials:
    - pod/port replicatedJobs[0].template.spec.template.spec.containers[0].ports[0].protocol

- base: [JobSet]
  edit:
    coordinator: {replicatedJob: workers}
    failurePolicy: {restartStrategy: Recreate, rules: [{name: "a,b:c", action: FailJobSet}]}
    replicatedJobs[1].template.spec.parallelism: 0
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits:
      cpu: "2"
      memory: 8Gi
      nvidia.com/gpu: "1"
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests:
      cpu: "2"
      memory: 8Gi
      nvidia.com/gpu: "1000m"
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].volumeMounts:
      - {name: data, mountPath: /data, mountPropagation: Bidirectional}
    replicatedJobs[0].template.spec.template.spec.volumes: [{name: data, emptyDir: {}}]
    replicatedJobs[1].template.spec.template.spec.containers[0].ports:
      - {name: nccl, containerPort: 65535, protocol: TCP}
    replicatedJobs[1].template.spec.template.spec.containers[0].securityContext: {runAsUser: 1000}
    replicatedJobs[1].template.spec.completions: null
    replicatedJobs[1].template.spec.parallelism: null
  expect: deny
  refusedBy: child
  denials:
    - pod/mount-propagation replicatedJobs[0].template.spec.template.spec.containers[0].volumeMounts[0].mountPropagation

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].env:
      - {name: T, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    replicatedJobs[0].template.spec.template.spec.containers[0].securityContext: {privileged: true}
    replicatedJobs[0].template.spec.template.spec.tolerations: [{operator: Exists}]
    replicatedJobs[1].template.spec.parallelism: null
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.completions: 0
    replicatedJobs[1].template.spec.template.spec.containers[0].securityContext: {runAsUser: 1000}
    replicatedJobs[1].template.spec.template.spec.tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].env:
      - {name: T, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
    replicatedJobs[1].replicas: 1000
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.claims: [{name: gpu}]
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: dataset, mountPath: /data}]
    replicatedJobs[1].template.spec.template.spec.resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: data, emptyDir: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/mount-volume replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts[0].name

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.successPolicy: {rules: [{}]}
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.claims: [{name: gpu}]
    replicatedJobs[1].template.spec.template.spec.resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
    replicatedJobs[1].template.spec.template.spec.runtimeClassName: nvidia
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
  expect: deny
  refusedBy: child
  denials:
    - job/success-policy replicatedJobs[1].template.spec.successPolicy.rules[0]

- base: [JobSet]
  edit:
    replicatedJobs[1].replicas: 0
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: data, mountPath: /data}]
    replicatedJobs[1].template.spec.template.spec.tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: data, emptyDir: {}}]
  expect: admit

- base: [JobSet]
  edit:
    /metadata.name: "<n*45>"
    replicatedJobs[1].template.spec.template.spec.containers[0].securityContext: {capabilities: {add: [IPC_LOCK]}}
    replicatedJobs[1].template.spec.template.spec.serviceAccountName: team_a
  expect: deny
  refusedBy: child
  denials:
    - pod/reference-name replicatedJobs[1].template.spec.template.spec.serviceAccountName

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.metadata: {labels: {team: ml}}
    replicatedJobs[0].template.spec.template.spec.volumes: [{name: data, hostPath: {path: /a, type: DirectoryOrCreate}}]
    replicatedJobs[1].template.spec.maxFailedIndexes: 1
    replicatedJobs[1].template.spec.template.spec.restartPolicy: Never
    replicatedJobs[1].template.spec.template.spec.tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  expect: deny
  refusedBy: child
  denials:
    - job/max-failed-indexes replicatedJobs[1].template.spec.maxFailedIndexes

- base: [JobSet]
  edit:
    /metadata.name: "<n*45>"
    network: {enableDNSHostnames: false}
    replicatedJobs[1].replicas: 10
    replicatedJobs[1].template.spec.parallelism: 0
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.cpu: 0.25
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.limits.cpu: 0.25
    failurePolicy: {maxRestarts: 3, restartStrategy: Recreate}
    ttlSecondsAfterFinished: 60
  expect: admit

- base: [JobSet]
  edit:
    failurePolicy: {restartStrategy: Recreate, rules: [{name: on_oom, action: FailJobSet}]}
    replicatedJobs[0].template.spec.template.spec.containers[0].volumeMounts:
      - {name: data, mountPath: /data, subPath: a..b}
    replicatedJobs[0].template.spec.template.spec.volumes: [{name: data, emptyDir: {}}]
    replicatedJobs[1].template.spec.template.spec.containers[0].ports:
      - {name: a--b, containerPort: 7000, protocol: TCP}
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.limits.cpu: "1"
    replicatedJobs[1].template.spec.template.spec.containers[0].resources.requests.cpu: null
  expect: deny
  refusedBy: child
  denials:
    - pod/port-name replicatedJobs[1].template.spec.template.spec.containers[0].ports[0].name

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.template.spec.restartPolicy: Never
    replicatedJobs[1].template.spec.backoffLimitPerIndex: 1
    replicatedJobs[1].template.spec.maxFailedIndexes: 1
    replicatedJobs[1].replicas: 1
    network: {}
    failurePolicy: {rules: [{action: FailJobSet}, {action: FailJobSet}], restartStrategy: Recreate}
  expect: admit
  defaults:
    failurePolicy.rules[0].name: failurePolicyRule0
    failurePolicy.rules[1].name: failurePolicyRule1

- base: [JobSet]
  edit:
    replicatedJobs[0].template.spec.template.spec.affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Exists}]}]
    replicatedJobs[0].template.spec.template.spec.containers[0].livenessProbe: {httpGet: {path: /, port: 8265}}
    replicatedJobs[0].template.spec.template.spec.volumes: [{name: data, csi: {driver: gcsfuse.csi.storage.gke.io}}]
  expect: admit

- base: [JobSet]
  edit:
    /metadata.name: "<n*53>"
    replicatedJobs[0].template.spec.completionMode: NonIndexed
    replicatedJobs[0].template.spec.template.spec.containers[0].resources.requests.memory: "8G"
    replicatedJobs[1].template.spec.completionMode: NonIndexed
    replicatedJobs[1].template.spec.template.spec.containers[0].env:
      - {name: T, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a/b']"}}}
  expect: admit
