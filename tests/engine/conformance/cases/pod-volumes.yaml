# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].volumeMounts: [{name: data, mountPath: /data}]
    spec.volumes: [{name: data, emptyDir: {}}]
  expect: admit

- base: [JobSet/workers-pod]
  edit:
    spec.containers[0].volumeMounts: [{name: dataset, mountPath: /data}]
    spec.volumes: [{name: data, emptyDir: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/mount-volume spec.containers[0].volumeMounts[0].name

- base: [RayCluster/worker-pod]
  edit:
    spec.containers[0].volumeMounts: [{name: dataset, mountPath: /data}]
    spec.volumes: [{name: data, emptyDir: {}}]
  expect: flag
  refusedBy: child
  warnings:
    - pod/mount-volume spec.containers[0].volumeMounts[0].name

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].volumeMounts: [{name: data, mountPath: ""}]
    spec.volumes: [{name: data, emptyDir: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/mount-path spec.containers[0].volumeMounts[0].mountPath

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].volumeMounts: [{name: data, mountPath: /data, subPath: "../b"}]
    spec.volumes: [{name: data, emptyDir: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/mount-sub-path spec.containers[0].volumeMounts[0].subPath

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.containers[0].volumeMounts: [{name: data, mountPath: /data, subPath: a..b}]
    spec.volumes: [{name: data, emptyDir: {}}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/worker-pod]
  edit:
    spec.containers[0].volumeMounts: [{name: data, mountPath: /data, mountPropagation: Bidirectional}]
    spec.volumes: [{name: data, emptyDir: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/mount-propagation spec.containers[0].volumeMounts[0].mountPropagation

- base: [JobSet/driver-pod, RayJob/head-pod]
  edit:
    spec.containers[0].volumeMounts: [{name: data, mountPath: /a}, {name: data, mountPath: /b}]
    spec.volumes: [{name: data, emptyDir: {}}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.volumes: [{name: Data, emptyDir: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-name spec.volumes[0].name

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.volumes: [{name: "<d*64>", emptyDir: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-name spec.volumes[0].name

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.volumes: [{name: data}]
  expect: admit

- base: [JobSet/driver-pod, RayJob/worker-pod]
  edit:
    spec.volumes: [{name: data, emptyDir: {}, hostPath: {path: /mnt}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-source spec.volumes[0]

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.volumes: [{name: data, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]
  expect: admit

- base: [JobSet/workers-pod, RayService/worker-pod]
  edit:
    spec.volumes: [{name: data, emptyDir: {sizeLimit: "-1Gi"}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-value spec.volumes[0].emptyDir.sizeLimit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.volumes: [{name: data, hostPath: {path: /a, type: Dir}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-value spec.volumes[0].hostPath.type

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.volumes: [{name: data, hostPath: {path: /a, type: DirectoryOrCreate}}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.volumes: [{name: data, persistentVolumeClaim: {claimName: models}}]
  expect: admit

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.volumes: [{name: data, secret: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-required spec.volumes[0].secret.secretName

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.volumes: [{name: data, secret: {defaultMode: 755, secretName: s}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-items spec.volumes[0].secret.defaultMode

- base: [JobSet/driver-pod, RayJob/head-pod]
  edit:
    spec.volumes: [{name: data, configMap: {name: ""}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-required spec.volumes[0].configMap.name

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.volumes: [{name: data, configMap: {name: c, items: [{key: k, path: rel/x}]}}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/worker-pod]
  edit:
    spec.volumes: [{name: data, nfs: {path: exports, server: nfs}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-value spec.volumes[0].nfs.path

- base: [JobSet/workers-pod, RayService/head-pod]
  edit:
    spec.volumes: [{name: data, nfs: {path: /exports, server: nfs}}]
  expect: admit

- base: [JobSet/workers-pod, RayCluster/head-pod]
  edit:
    spec.volumes: [{name: data, csi: {driver: ""}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-required spec.volumes[0].csi.driver

- base: [JobSet/driver-pod, RayCluster/head-pod]
  edit:
    spec.volumes: [{name: data, csi: {driver: gcsfuse.csi.storage.gke.io}}]
  expect: admit

- base: [JobSet/driver-pod, RayJob/head-pod]
  edit:
    spec.volumes: [{name: data, ephemeral: {}}]
  expect: deny
  refusedBy: child
  denials:
    - pod/volume-required spec.volumes[0].ephemeral.volumeClaimTemplate
