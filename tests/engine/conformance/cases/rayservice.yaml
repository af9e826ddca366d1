# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [RayService]
  edit:
    /metadata.name: "1train"
  expect: deny
  refusedBy: webhook
  denials:
    - rayservice/name-format /metadata.name

- base: [RayService]
  edit:
    /metadata.name: train.v2
  expect: deny
  refusedBy: webhook
  denials:
    - rayservice/name-format /metadata.name

- base: [RayService]
  edit:
    /metadata.generateName: "<n*42>"
    /metadata.name: "<n*42>x7k2p"
  expect: admit

- base: [RayService]
  edit:
    /metadata.generateName: "<n*43>"
    /metadata.name: "<n*43>x7k2p"
  expect: deny
  refusedBy: webhook
  denials:
    - rayservice/name-length /metadata.generateName

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "30m"}
  expect: admit

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "1h30m"}
  expect: admit

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "1.5h"}
  expect: admit

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "600"}
  expect: admit

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: "0"}
  expect: deny
  refusedBy: webhook
  denials:
    - rayservice/initializing-timeout /metadata.annotations[ray.io/initializing-timeout]

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: ten}
  expect: deny
  refusedBy: webhook
  denials:
    - rayservice/initializing-timeout /metadata.annotations[ray.io/initializing-timeout]

- base: [RayService]
  edit:
    /metadata.annotations: {ray.io/initializing-timeout: ""}
  expect: admit

- base: [RayService]
  edit:
    upgradeStrategy: {type: NewCluster}
  expect: admit

- base: [RayService]
  edit:
    upgradeStrategy: {type: None}
  expect: admit

- base: [RayService]
  edit:
    upgradeStrategy: {type: Rolling}
  expect: deny
  refusedBy: operator
  denials:
    - rayservice/upgrade-type upgradeStrategy.type

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 20, stepSizePercent: 10}
      type: NewClusterWithIncrementalUpgrade
  expect: admit

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 20, stepSizePercent: 20}
      type: NewClusterWithIncrementalUpgrade
  expect: admit

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 20, stepSizePercent: 21}
      type: NewClusterWithIncrementalUpgrade
  expect: deny
  refusedBy: operator
  denials:
    - rayservice/step-above-surge upgradeStrategy.clusterUpgradeOptions.stepSizePercent

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 20, stepSizePercent: -1}
      type: NewClusterWithIncrementalUpgrade
  expect: deny
  refusedBy: operator
  denials:
    - rayservice/incremental-range upgradeStrategy.clusterUpgradeOptions.stepSizePercent

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 100, stepSizePercent: 10}
      type: NewClusterWithIncrementalUpgrade
  expect: admit

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: istio, intervalSeconds: 30, maxSurgePercent: 101, stepSizePercent: 10}
      type: NewClusterWithIncrementalUpgrade
  expect: deny
  refusedBy: operator
  denials:
    - rayservice/incremental-range upgradeStrategy.clusterUpgradeOptions.maxSurgePercent

- base: [RayService]
  edit:
    rayClusterConfig.enableInTreeAutoscaling: true
    upgradeStrategy:
      clusterUpgradeOptions: {gatewayClassName: "", intervalSeconds: 30, maxSurgePercent: 20, stepSizePercent: 10}
      type: NewClusterWithIncrementalUpgrade
  expect: deny
  refusedBy: operator
  denials:
    - rayservice/incremental-options upgradeStrategy.clusterUpgradeOptions.gatewayClassName
