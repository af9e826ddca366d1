# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayCluster, RayService/cluster]
  edit:
    /metadata.annotations: {ray.io/ft-enabled: "true"}
    gcsFaultToleranceOptions: {redisAddress: redis:6379}
  expect: deny
  refusedBy: operator
  denials:
    - ray/ft-annotation-conflict /metadata.annotations[ray.io/ft-enabled]

- base: [RayCluster]
  edit:
    /metadata.annotations: {ray.io/external-storage-namespace: a}
    gcsFaultToleranceOptions: {redisAddress: redis:6379}
  expect: deny
  refusedBy: operator
  denials:
    - ray/ft-storage-namespace /metadata.annotations[ray.io/external-storage-namespace]

- base: [RayCluster, RayService/cluster]
  edit:
    gcsFaultToleranceOptions: {redisAddress: redis:6379}
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_REDIS_ADDRESS, value: x}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/ft-redis-address headGroupSpec.template.spec.containers[0].env[0]

- base: [RayCluster]
  edit:
    gcsFaultToleranceOptions: {redisAddress: redis:6379}
    headGroupSpec.rayStartParams.redis-password: x
  expect: deny
  refusedBy: operator
  denials:
    - ray/ft-redis-password headGroupSpec.rayStartParams[redis-password]

- base: [RayCluster]
  edit:
    gcsFaultToleranceOptions: {redisAddress: redis:6379, storage: {size: 1Gi}}
  expect: deny
  refusedBy: operator
  denials:
    - ray/ft-storage-needs-rocksdb gcsFaultToleranceOptions.storage

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb}
  expect: admit

- base: [RayCluster, RayJob/cluster]
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb}
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-gate gcsFaultToleranceOptions.backend

- base: [RayCluster, RayJob/cluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, redisAddress: r:1}
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-redis-fields gcsFaultToleranceOptions.redisAddress

- base: [RayCluster, RayJob/cluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, redisPassword: {value: x}}
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-redis-fields gcsFaultToleranceOptions.redisPassword

- base: [RayCluster, RayService/cluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, externalStorageNamespace: a}
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-redis-fields gcsFaultToleranceOptions.externalStorageNamespace

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {claimName: gcs}}
  expect: admit

- base: [RayService/cluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {claimName: gcs}}
  expect: admit
  warnings:
    - rayservice/shared-storage gcsFaultToleranceOptions.storage.claimName

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {claimName: gcs, size: 1Gi}}
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-claim-conflict gcsFaultToleranceOptions.storage.claimName

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb, storage: {size: 1Gi}}
  expect: admit

- base: [RayCluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb}
    headGroupSpec.template.spec.containers[0].env: [{name: RAY_gcs_storage, value: x}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-reserved headGroupSpec.template.spec.containers[0].env[0]

- base: [RayCluster, RayService/cluster]
  gates: GCSFaultToleranceEmbeddedStorage=true
  edit:
    gcsFaultToleranceOptions: {backend: rocksdb}
    headGroupSpec.template.spec.volumes: [{name: gcs-storage, emptyDir: {}}]
  expect: deny
  refusedBy: operator
  denials:
    - ray/rocksdb-reserved headGroupSpec.template.spec.volumes[0].name
