image:
  # No image is published: build the Dockerfile and push it where the cluster can pull it.
  repository: anteroom
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The name of every object. Empty means the release's name, followed by -anteroom unless it contains that.
fullnameOverride: ""

# The configuration file. A change takes effect without a restart.
config: {}

# Learn the versions and feature gates of Kubernetes and the operators from the cluster.
discovery:
  enabled: true

# Record the warnings of admitted writes as Events on the workloads, where kubectl describe and Argo CD show them.
events:
  enabled: true

# Who may read the configuration and the facts, so that audit, check --cluster and why judge as the webhook does.
readers:
  # Subjects of a ClusterRoleBinding to NAME-reader: the configuration, nodes, ClusterQueues and the like.
  subjects: []
  # Adds NAME-namespace-reader, the facts within a namespace, to the roles view, edit and admin.
  aggregateToView: false

# What the rules may know about the cluster. A source that is off takes its rules and its RBAC with it.
facts:
  service-accounts: true
  claims: true
  priority-classes: true
  runtime-classes: true
  local-queues: true
  cluster-queues: true
  cohorts: true
  resource-flavors: true
  topologies: true
  admission-checks: true
  workload-priority-classes: true
  ray-clusters: true
  quotas: true
  limit-ranges: true
  namespaces: true
  nodes: true
  device-classes: true
  resource-claims: true
  resource-claim-templates: true
  cluster-training-runtimes: true
  training-runtimes: true

tls:
  # self-managed, cert-manager or secret.
  source: self-managed
  selfManaged:
    # Each is renewed with a third of its life left. The CA must live at least three times as long as the leaf.
    leafLifetime: 2160h
    caLifetime: 87600h
    # How long every API server gets to learn of a new CA before a leaf signed by it is served.
    caOverlap: 5m
  secret:
    # A Secret in the release's namespace with tls.crt and tls.key, valid for NAME.NAMESPACE.svc.
    name: ""
    # The CA certificates, in PEM. May be empty if webhooks.annotations has something inject them.
    caBundle: ""

# armed: the server adds the webhooks' rules once the API server has reached it.
# static: the chart renders them, and requests fail from the install until the first replica is reachable.
registration: armed

webhooks:
  failurePolicy:
    # Empty means Fail, or Ignore if config.mode is warn.
    validating: ""
    mutating: Ignore
  timeoutSeconds: 10
  # With registration: static, the kinds to render no rules for. Name a release's new kinds while you upgrade to it.
  staticExcept: []
  namespaceSelector: {}
  objectSelector: {}
  matchConditions: []
  # On both webhook configurations.
  annotations: {}

ports:
  webhook: 9443
  health: 8081
  metrics: 8080
service:
  port: 443
# For control planes that cannot reach Pod addresses. The restricted Pod Security profile forbids it.
hostNetwork: false
# Keeps other Pods from flooding the webhook port. Needs a network plugin that enforces it, and no hostNetwork.
networkPolicy:
  enabled: false
  # NetworkPolicy peers. These must cover every address that the API server calls from, or its calls fail.
  webhookFrom: []
  # Empty lets anyone scrape.
  metricsFrom: []

replicas: 2
maxSurge: 1
# Covers the delay between a Ready Pod, a routed Service and armed webhooks, so that Available means all three.
minReadySeconds: 10
# How long a stopping replica goes on accepting, while it is taken out of the Service's routes.
shutdownDelaySeconds: 15
# The API server closes an idle connection after 90 s, and a stopping replica waits for that.
terminationGracePeriodSeconds: 120
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

resources:
  requests:
    cpu: 100m
    memory: 64Mi
  limits:
    memory: 256Mi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Empty spreads the replicas over nodes and zones, as far as there are any.
topologySpreadConstraints: []
podLabels: {}
podAnnotations: {}

# More flags for `anteroom serve`, each as --flag=value.
extraArgs: []
extraEnv: []

# More labels on anteroom_verdicts_total and anteroom_denials_total.
metrics:
  byNamespace: false
  byDryRun: false
  # How many series of each may name a namespace.
  maxSeries: 2000
# A ConfigMap with a Grafana dashboard, labelled for Grafana's sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
# Both need the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
