# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayCluster]
  edit:
    historyServerOptions: {collectorOptions: {image: registry.example/collector:1}}
  expect: deny
  refusedBy: operator
  denials:
    - ray/collector-backend historyServerOptions.collectorOptions.env
    - ray/history-gate historyServerOptions

- base: [RayCluster]
  gates: RayClusterHistoryServer=true
  edit:
    historyServerOptions: {}
  expect: deny
  refusedBy: operator
  denials:
    - ray/collector-missing historyServerOptions.collectorOptions

- base: [RayCluster, RayService/cluster]
  gates: RayClusterHistoryServer=true
  edit:
    historyServerOptions:
      collectorOptions: {image: registry.example/collector:1, env: [{name: STORAGE_BACKEND, value: gcs}]}
  expect: deny
  refusedBy: operator
  denials:
    - ray/collector-backend-env historyServerOptions.collectorOptions.env

- base: [RayCluster]
  gates: RayClusterHistoryServer=true
  edit:
    historyServerOptions:
      collectorOptions:
        image: registry.example/collector:1
        env: [{name: STORAGE_BACKEND, value: gcs}, {name: GCS_BUCKET, value: x}]
  expect: admit

- base: [RayCluster]
  gates: RayClusterHistoryServer=true
  edit:
    historyServerOptions:
      collectorOptions: {image: registry.example/collector:1, env: [{name: STORAGE_BACKEND, value: S3}]}
  expect: deny
  refusedBy: operator
  denials:
    - ray/collector-backend-env historyServerOptions.collectorOptions.env

- base: [RayCluster, RayJob/cluster]
  gates: RayClusterHistoryServer=true
  edit:
    historyServerOptions:
      collectorOptions:
        image: registry.example/collector:1
        env: [{name: STORAGE_BACKEND, value: s3}, {name: S3_REGION, value: x}]
  expect: admit

- base: [RayCluster]
  gates: RayClusterHistoryServer=true
  edit:
    historyServerOptions:
      collectorOptions: {image: registry.example/collector:1, env: [{name: STORAGE_BACKEND, value: azureblob}]}
  expect: deny
  refusedBy: operator
  denials:
    - ray/collector-backend-env historyServerOptions.collectorOptions.env

- base: [RayCluster, RayJob/cluster]
  gates: RayClusterHistoryServer=true
  edit:
    historyServerOptions:
      collectorOptions:
        image: registry.example/collector:1
        env: [{name: STORAGE_BACKEND, value: azureblob}, {name: AZURE_STORAGE_ACCOUNT_URL, value: x}]
  expect: admit
