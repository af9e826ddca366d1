# What templates are made of. Each piece is valid alone on some version; merged with others (lists are joined) it may not be.

container:
  - {imagePullPolicy: IfNotPresent, terminationMessagePolicy: FallbackToLogsOnError, workingDir: /work}
  - ports: [{name: http, containerPort: 8000, protocol: TCP}, {name: gossip, containerPort: 8000, protocol: UDP}]
  - ports: [{containerPort: 9000, hostPort: 9000, hostIP: 192.0.2.1}, {containerPort: 9001, hostPort: 9001}]
  - ports: [{name: admin, containerPort: 8080}]
  - env: [{name: NCCL_DEBUG, value: INFO}, {name: my.setting-1}]
  - env: [{name: IP, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}]
  - env: [{name: TEAM, valueFrom: {fieldRef: {fieldPath: "metadata.labels['example.com/team']"}}}]
  - env: [{name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}]
  - env: [{name: BYTES, valueFrom: {resourceFieldRef: {resource: requests.memory, divisor: 1Mi}}}]
  - env:
      - {name: TOKEN, valueFrom: {secretKeyRef: {name: hub.v1, key: token, optional: true}}}
      - {name: MODE, valueFrom: {configMapKeyRef: {name: settings, key: run_mode}}}
  - envFrom: [{prefix: APP_, configMapRef: {name: settings}}, {secretRef: {name: tokens}}]
  - resources: {requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 1G}, limits: {cpu: "2", memory: 1Gi}}
  - resources: {requests: {nvidia.com/gpu: 2}, limits: {nvidia.com/gpu: 2, example.com/nic: "1"}}
  - resources: {requests: {hugepages-2Mi: 64Mi}, limits: {hugepages-2Mi: 64Mi, memory: 1Gi}}
  - resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]
  - volumeMounts: [{name: scratch, mountPath: /scratch, subPath: run/1}, {name: scratch, mountPath: /logs, subPathExpr: $(IP)}]
  - volumeMounts: [{name: scratch, mountPath: /shared, mountPropagation: HostToContainer}]
  - volumeMounts: [{name: scratch, mountPath: /frozen, readOnly: true, recursiveReadOnly: IfPossible}]
  - {volumeMounts: [{name: scratch, mountPath: /fuse, mountPropagation: Bidirectional}], securityContext: {privileged: true}}
  - volumeDevices: [{name: disk, devicePath: /dev/disk0}]
  - livenessProbe:
      httpGet: {port: http, path: /healthz, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: "1"}]}
      successThreshold: 1
      terminationGracePeriodSeconds: 5
  - readinessProbe: {tcpSocket: {port: 8000}, successThreshold: 2, initialDelaySeconds: 5, timeoutSeconds: 2}
  - startupProbe: {grpc: {port: 9000}, failureThreshold: 30, periodSeconds: 10}
  - lifecycle: {postStart: {exec: {command: [warm-up]}}, preStop: {sleep: {seconds: 10}}}
  - securityContext: {runAsUser: 1000, runAsGroup: 100, allowPrivilegeEscalation: false, capabilities: {add: [IPC_LOCK]}}
  - securityContext: {seccompProfile: {type: Localhost, localhostProfile: profiles/train.json}, procMount: Default}
  - securityContext: {appArmorProfile: {type: Localhost, localhostProfile: train}}
  - securityContext: {windowsOptions: {runAsUserName: 'CORP\trainer', gmsaCredentialSpecName: corp, hostProcess: false}}
  - {restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]}
  - env: [{name: RANK, valueFrom: {fileKeyRef: {volumeName: scratch, path: rank.env, key: RANK}}}]
  - volumeMounts: [{name: extra, mountPath: /extra}]

metadata:
  - labels: {app: train, example.com/team: ML_1}
  - annotations: {note: "any text, at all", Example.com/Owner: ada}
  - annotations: {controller.kubernetes.io/pod-deletion-cost: "-10"}
  - annotations: {container.apparmor.security.beta.kubernetes.io/main: runtime/default}
  - annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}
  - annotations: {container.seccomp.security.alpha.kubernetes.io/main: localhost/profiles/train.json}
  - finalizers: [example.com/cleanup]

pod:
  - containers: [{name: logs, image: "busybox:1.36", resources: {limits: {cpu: 100m}}}]
  - initContainers: [{name: prepare, image: "busybox:1.36", ports: [{containerPort: 9001, hostPort: 9001}], resources: {requests: {cpu: "3"}}}]
  - initContainers: [{name: proxy, image: "proxy:1", restartPolicy: Always, startupProbe: {exec: {command: [ready]}}, resources: {requests: {cpu: "1"}}}]
  - {restartPolicy: Never, activeDeadlineSeconds: 3600, terminationGracePeriodSeconds: 60}
  - {hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet}
  - {hostIPC: true, hostPID: true}
  - {hostUsers: false}
  - {hostnameOverride: node.example.com}
  - {os: {name: windows}}
  - initContainers: [{name: retry, image: "busybox:1.36", restartPolicy: OnFailure}]
  - {shareProcessNamespace: true}
  - {hostname: node, subdomain: mesh, setHostnameAsFQDN: true}
  - {serviceAccountName: trainer, priorityClassName: high, preemptionPolicy: Never, schedulerName: volcano}
  - {runtimeClassName: kata, overhead: {cpu: 250m, memory: 120Mi}}
  - {nodeName: node-1.example.com}
  - {os: {name: linux}, readinessGates: [{conditionType: example.com/ready}]}
  - schedulingGates: [{name: example.com/quota}, {name: data}]
  - nodeSelector: {cloud.example.com/pool: gpu}
  - resources: {requests: {cpu: "6", memory: 4Gi}, limits: {cpu: "8", memory: 4Gi}}
  - resources: {limits: {cpu: "4", hugepages-2Mi: 64Mi}}
  - resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}, {name: link, resourceClaimName: fabric}]
    containers: [{name: user, image: "train:1", resources: {claims: [{name: gpu, request: first}, {name: link}]}}]
  - tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      - {key: spot, value: "true", effect: NoExecute, tolerationSeconds: 30}
      - {operator: Exists}
  - topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, nodeTaintsPolicy: Honor}
      - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {tier: gpu}}, matchLabelKeys: [app]}
  - affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: pool, operator: In, values: [gpu, tpu]}, {key: cores, operator: Gt, values: ["8"]}]
            - matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
  - affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 10, preference: {matchExpressions: [{key: spot, operator: DoesNotExist}, {key: zone, operator: In, values: [a]}]}}
  - affinity:
      podAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm: {topologyKey: zone, namespaces: [ml], namespaceSelector: {matchLabels: {team: ml}}}
  - affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: {matchExpressions: [{key: tier, operator: In, values: [gpu]}]}
            matchLabelKeys: [app]
            mismatchLabelKeys: [tenant]
  - dnsPolicy: None
    dnsConfig: {nameservers: [192.0.2.53, "2001:db8::53"], searches: [ml.svc.cluster.local.], options: [{name: ndots, value: "2"}]}
  - hostAliases: [{ip: 192.0.2.7, hostnames: [registry.internal]}]
  - securityContext: {runAsUser: 1000, fsGroup: 100, supplementalGroups: [44], fsGroupChangePolicy: OnRootMismatch}
  - securityContext: {supplementalGroupsPolicy: Strict, seLinuxChangePolicy: Recursive, seLinuxOptions: {level: s0}}
  - securityContext: {seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: RuntimeDefault}}
  - securityContext: {sysctls: [{name: net.core.somaxconn, value: "4096"}, {name: kernel.shmmax, value: "1"}]}
  - {hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}}

volume:
  - {}
  - emptyDir: {medium: Memory, sizeLimit: 1Gi}
  - hostPath: {path: /mnt/data, type: Directory}
  - nfs: {server: nfs.internal, path: /exports}
  - configMap: {name: settings, defaultMode: 420, items: [{key: a, path: conf/a.yaml, mode: 256}]}
  - secret: {secretName: keys, items: [{key: tls.key, path: key.pem}]}
  - csi: {driver: gcsfuse.csi.storage.gke.io, nodePublishSecretRef: {name: bucket}, volumeAttributes: {bucket: data}}
  - downwardAPI:
      items:
        - {path: labels, fieldRef: {fieldPath: metadata.labels}}
        - {path: cpus, resourceFieldRef: {containerName: main, resource: limits.cpu}}
  - projected:
      defaultMode: 420
      sources:
        - secret: {name: keys, items: [{key: a, path: a}]}
        - configMap: {name: settings, items: [{key: b, path: b}]}
        - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
        - serviceAccountToken: {path: token, expirationSeconds: 3600}
  - ephemeral:
      volumeClaimTemplate:
        metadata: {labels: {use: scratch}}
        spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeMode: Filesystem, resources: {requests: {storage: 1Ti}}}
  - ephemeral:
      volumeClaimTemplate:
        spec:
          accessModes: [ReadWriteOncePod]
          selector: {matchLabels: {tier: ssd}}
          dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: base}
          resources: {requests: {storage: 1Gi}}
  - image: {reference: "example.com/weights:1", pullPolicy: IfNotPresent}
  - awsElasticBlockStore: {volumeID: vol-1, partition: 1}
  - azureDisk: {diskName: d, diskURI: /subscriptions/1/disks/d, kind: Managed, cachingMode: ReadOnly}
  - azureFile: {secretName: azure, shareName: data}
  - cephfs: {monitors: ["192.0.2.1:6789"]}
  - cinder: {volumeID: "1", secretRef: {name: cinder}}
  - fc: {targetWWNs: ["500a0982991b8dc5"], lun: 2}
  - flexVolume: {driver: example/cifs, options: {share: data}}
  - flocker: {datasetName: data}
  - gcePersistentDisk: {pdName: data, partition: 1}
  - gitRepo: {repository: "https://example.com/repo.git", directory: src}
  - glusterfs: {endpoints: gluster, path: data}
  - iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0, initiatorName: eui.0123456789ABCDEF}
  - photonPersistentDisk: {pdID: "1"}
  - portworxVolume: {volumeID: "1"}
  - quobyte: {registry: "registry:7861", volume: data, tenant: ml}
  - rbd: {monitors: ["192.0.2.1:6789"], image: data}
  - scaleIO: {gateway: "https://example.com", system: s, volumeName: data, secretRef: {name: scaleio}}
  - storageos: {volumeName: data, volumeNamespace: ml}
  - vsphereVolume: {volumePath: "[store] data.vmdk"}

job:
  - {backoffLimit: 3, activeDeadlineSeconds: 600, ttlSecondsAfterFinished: 60}
  - {completionMode: NonIndexed}
  - {backoffLimitPerIndex: 1, maxFailedIndexes: 2}
  - {completions: 200000, backoffLimitPerIndex: 1, maxFailedIndexes: 100}
  - {podReplacementPolicy: Failed, managedBy: example.com/runner}
  - successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}, {succeededCount: 4}]}
  - template: {spec: {restartPolicy: Never}}
    podFailurePolicy:
      rules:
        - {action: FailJob, onExitCodes: {containerName: main, operator: In, values: [1, 42]}}
        - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  - manualSelector: true
    selector: {matchLabels: {app: train}, matchExpressions: [{key: app, operator: In, values: [train]}]}
    template: {metadata: {labels: {app: train}}}
  - selector: {matchExpressions: [{key: job-name, operator: Exists}]}

# Values near the edges, by the key that they go under. Any key can also get one of `any`.
texts:
  any: ["", " ", a, A, "0", "8080", a b, a_b, a.b, a--b, -a, a-, a.-, .a, ".", "..", ..a, a..b, /a, a/, a/b, a/../b, a/b/c, "a=b", "a:b", é, "a\n", main, scratch, disk, app]
  accessModes: [ReadWriteOnce, ReadOnlyMany, ReadWriteMany, ReadWriteOncePod]
  action: [FailJob, FailIndex, Ignore, Count, Restart]
  add: [CAP_SYS_ADMIN, SYS_ADMIN]
  completionMode: [Indexed, NonIndexed]
  dnsPolicy: [ClusterFirst, Default, None]
  effect: [NoSchedule, PreferNoSchedule, NoExecute]
  fieldPath:
    [metadata.name, metadata.uid, metadata.labels, metadata.annotations, "metadata.annotations['A.b/C']", "metadata.labels['A.b/C']",
     "metadata.labels['']", "metadata.labels[a]", "metadata.name['a']", spec.host, spec.nodeName, spec.hostname, spec.restartPolicy,
     status.hostIPs, status.podIPs, status.phase]
  finalizers: [orphan, foregroundDeletion, kubernetes, cleanup]
  ip: &addresses ["10.0.0.1", "010.0.0.1", "::ffff:10.0.0.1", "::1", "fe80::1%eth0", "10.0.0.256", "10.0.0", "2001:0db8::00001"]
  key: [metadata.name, job-name, controller-uid, tier]
  kind: [PersistentVolumeClaim, Shared, Managed]
  matchLabelKeys: [tier, tenant]
  mountPropagation: [None, HostToContainer, Bidirectional]
  name: [linux, windows, metrics, http, gpu, logs, kernel.sem, kernel/msgmax, fs.mqueue.msg_max, net/ipv4/ip_forward, vm.swappiness]
  nameservers: *addresses
  operator: [In, NotIn, Exists, DoesNotExist, Gt, Lt, Equal]
  path: [a, b, name, token]
  procMount: [Default, Unmasked]
  recursiveReadOnly: [Disabled, IfPossible, Enabled]
  resource: [limits.memory, requests.cpu, limits.hugepages-2Mi, requests.ephemeral-storage, limits.nvidia.com/gpu, cpu]
  restartPolicy: [Always, OnFailure, Never, RestartContainer]
  runAsUserName: ['a\b\c', '\a', 'a\', '.a\b', 'corp.example.com\b', "a@b"]
  searches: [_a.b, a_b.c, _, a._, a.., __a]
  seLinuxChangePolicy: [MountOption, Recursive]
  succeededIndexes: ["0-3", "0-4", "3", "1,1", "2-1", "1-1", "1,0", "0, 1", "+1", "01", "0-1-2", "0,", "-1"]
  type: [RuntimeDefault, Unconfined, Localhost, Socket]
  whenUnsatisfiable: [DoNotSchedule, ScheduleAnyway]
  podReplacementPolicy: [Failed, TerminatingOrFailed]
  annotations: [unconfined, docker/default, localhost/train, localhost/../a, localhost/, "+1", "007", "-07", "2147483648"]

keys:
  [cpu, memory, storage, gpu, CPU, ephemeral-storage, hugepages-1Gi, hugepages-2mi, hugepages-0, hugepages-1500m, hugepages-, nvidia.com/gpu,
   requests.example.com/a, kubernetes.io/a, a.kubernetes.io/b, hugepages-2Mi/a, Example.com/a, a b, a/b/c, /a, a/, "", app, job-name,
   batch.kubernetes.io/controller-uid, kubernetes.io/config.mirror, container.apparmor.security.beta.kubernetes.io/absent]

amounts:
  ["0", "1", "2", "3", "9", "-1", "0.5", "1.0001", "0.9999", "1999.5m", 1m, 1u, 500m, 1000m, 512m, "1000", "1024", 1k, 1Ki, 1024Ki, 1e3, 1e0, 1E,
   1Ei, 1M, 3Mi, 64Mi, 128Mi, 1G, 1Gi, 1.1Gi, 8Gi, "+1", "1.", .5, 1K, 1GB, 1e1.5, 1e30]

numbers: [-1, 0, 1, 2, 3, 4, 5, 30, 31, 61, 100, 101, 255, 256, 511, 512, 599, 600, 8000, 8080, 9000, 9001, 10000, 10001, 65535, 65536, 100000, 100001, 2147483647]
