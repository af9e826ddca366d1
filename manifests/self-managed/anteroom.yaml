# Rendered from manifests/chart by manifests/render. Edit the chart, not this file.
---
# Source: anteroom/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: anteroom
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: anteroom
      app.kubernetes.io/instance: anteroom

---
# Source: anteroom/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: anteroom
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
---
# Source: anteroom/templates/secret.yaml
# Empty here, and filled by the replicas. They need no right to create Secrets, and it goes with the release.
apiVersion: v1
kind: Secret
metadata:
  name: anteroom-tls
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
type: Opaque

---
# Source: anteroom/templates/configmap.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: anteroom
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
  annotations:
    # Replicas that run another image only warn of what they find wrong here.
    anteroom.dev/image: "anteroom:0.1.0"
data:
  config.yaml: |
    mode: enforce
---
# Source: anteroom/templates/configmap.yaml
# Empty here. The replicas keep the last good configuration in it, and the operators that they have discovered.
apiVersion: v1
kind: ConfigMap
metadata:
  name: anteroom-state
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"

---
# Source: anteroom/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: anteroom
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [anteroom]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [jobset-manager-config, jobset-controller-config, kueue-manager-config]
    verbs: [get]
  # To tell an operator from a Deployment that only looks like one.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [admissionchecks]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [clusterqueues]
    verbs: [list, watch]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: [clustertrainingruntimes]
    verbs: [list, watch]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [cohorts]
    verbs: [list, watch]
  - apiGroups: ["resource.k8s.io"]
    resources: [deviceclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list, watch]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [localqueues]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch]
  - apiGroups: ["ray.io"]
    resources: [rayclusters]
    verbs: [list, watch]
  - apiGroups: ["resource.k8s.io"]
    resources: [resourceclaimtemplates]
    verbs: [list, watch]
  - apiGroups: ["resource.k8s.io"]
    resources: [resourceclaims]
    verbs: [list, watch]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [resourceflavors]
    verbs: [list, watch]
  - apiGroups: ["node.k8s.io"]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [list, watch]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [topologies]
    verbs: [list, watch]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: [trainingruntimes]
    verbs: [list, watch]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [workloadpriorityclasses]
    verbs: [list, watch]
---
# Source: anteroom/templates/readers.yaml
# With this role and the next, `audit`, `check --cluster` and `why` judge as the webhook does. Bind this one cluster-wide.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: anteroom-reader
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
rules:
  # To find the installation.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [anteroom, anteroom-state]
    verbs: [get]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [admissionchecks]
    verbs: [list]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [clusterqueues]
    verbs: [list]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: [clustertrainingruntimes]
    verbs: [list]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [cohorts]
    verbs: [list]
  - apiGroups: ["resource.k8s.io"]
    resources: [deviceclasses]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: ["scheduling.k8s.io"]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [resourceflavors]
    verbs: [list]
  - apiGroups: ["node.k8s.io"]
    resources: [runtimeclasses]
    verbs: [list]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [topologies]
    verbs: [list]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [workloadpriorityclasses]
    verbs: [list]
---
# Source: anteroom/templates/readers.yaml
# Bind this one in each namespace whose facts a user may see.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: anteroom-namespace-reader
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [list]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list]
  - apiGroups: ["kueue.x-k8s.io"]
    resources: [localqueues]
    verbs: [list]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list]
  - apiGroups: ["ray.io"]
    resources: [rayclusters]
    verbs: [list]
  - apiGroups: ["resource.k8s.io"]
    resources: [resourceclaimtemplates]
    verbs: [list]
  - apiGroups: ["resource.k8s.io"]
    resources: [resourceclaims]
    verbs: [list]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [list]
  - apiGroups: ["trainer.kubeflow.org"]
    resources: [trainingruntimes]
    verbs: [list]

---
# Source: anteroom/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: anteroom
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: anteroom}
subjects:
  - {kind: ServiceAccount, name: anteroom, namespace: anteroom-system}

---
# Source: anteroom/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: anteroom
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [anteroom]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [anteroom-state]
    verbs: [list, watch, patch]
  # The canary, a dry run of a server-side apply: unlike a POST, that can be confined to one name.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [anteroom-canary]
    verbs: [create, patch]
  # To arm a new kind only once the Pods of an older release have gone.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [anteroom]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [anteroom-tls]
    verbs: [get, list, watch, update]
---
# Source: anteroom/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: anteroom
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: anteroom}
subjects:
  - {kind: ServiceAccount, name: anteroom, namespace: anteroom-system}
---
# Source: anteroom/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: anteroom
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}

---
# Source: anteroom/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: anteroom
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  minReadySeconds: 10
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: anteroom
      app.kubernetes.io/instance: anteroom
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: anteroom
        app.kubernetes.io/name: anteroom
        app.kubernetes.io/version: 0.1.0
      annotations:
        anteroom.dev/kinds: raycluster,rayjob,rayservice,raycronjob,jobset,trainjob
    spec:
      serviceAccountName: anteroom
      # The Service's variables would be named ANTEROOM_*, like those that set flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: anteroom
              app.kubernetes.io/instance: anteroom
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: anteroom
              app.kubernetes.io/instance: anteroom
      containers:
        - name: anteroom
          image: "anteroom:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --name=anteroom
            - --config=/etc/anteroom/config/config.yaml
            - --keep-state
            - --image=anteroom:0.1.0
            - --webhook-bind-address=:9443
            - --health-probe-bind-address=:8081
            - --metrics-bind-address=:8080
            - --server-name=anteroom.anteroom-system.svc
            - --shutdown-delay=15s
            - --shutdown-timeout=115s
            - --arm
            - --self-managed-tls
            - --leaf-lifetime=2160h
            - --ca-lifetime=87600h
            - --ca-overlap=5m
            - --events
            - --discover
            - --facts=admission-checks,claims,cluster-queues,cluster-training-runtimes,cohorts,device-classes,limit-ranges,local-queues,namespaces,nodes,priority-classes,quotas,ray-clusters,resource-claim-templates,resource-claims,resource-flavors,runtime-classes,service-accounts,topologies,training-runtimes,workload-priority-classes
          ports:
            - name: webhook
              containerPort: 9443
            - name: health
              containerPort: 8081
            - name: metrics
              containerPort: 8080
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 100m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /etc/anteroom/config, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: anteroom
            # A deleted ConfigMap must not keep replicas from starting on the last good configuration.
            optional: true

---
# Source: anteroom/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: anteroom
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
webhooks:
  # Matches only the dry run by which the path from the API server is proved.
  - name: canary.mutate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /mutate-canary
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 2
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: anteroom-system
    objectSelector:
      matchLabels:
        anteroom.dev/canary: anteroom
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE], scope: Namespaced}
  # These have no rules, and so match nothing, until the server adds them.
  - name: raycluster.mutate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /mutate-ray-io-v1-raycluster
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
  - name: rayjob.mutate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /mutate-ray-io-v1-rayjob
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
  - name: rayservice.mutate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /mutate-ray-io-v1-rayservice
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
  - name: raycronjob.mutate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /mutate-ray-io-v1-raycronjob
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
  - name: jobset.mutate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /mutate-jobset-x-k8s-io-v1alpha2-jobset
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
---
# Source: anteroom/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: anteroom
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
webhooks:
  # Matches only the dry run by which the path from the API server is proved.
  - name: canary.validate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /validate-canary
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 2
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: anteroom-system
    objectSelector:
      matchLabels:
        anteroom.dev/canary: anteroom
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE], scope: Namespaced}
  # These have no rules, and so match nothing, until the server adds them.
  - name: raycluster.validate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /validate-ray-io-v1-raycluster
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: rayjob.validate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /validate-ray-io-v1-rayjob
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: rayservice.validate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /validate-ray-io-v1-rayservice
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: raycronjob.validate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /validate-ray-io-v1-raycronjob
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: jobset.validate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /validate-jobset-x-k8s-io-v1alpha2-jobset
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 10
  - name: trainjob.validate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /validate-trainer-kubeflow-org-v1alpha1-trainjob
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    timeoutSeconds: 10
  # Refuses a bad configuration. It fails open, so that the ConfigMap can be mended while no replica answers.
  - name: configuration.validate.anteroom.dev
    clientConfig:
      service:
        name: anteroom
        namespace: anteroom-system
        port: 443
        path: /validate-configuration
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: anteroom-system
    matchConditions:
      - {name: own-config-map, expression: "has(object.metadata.name) && object.metadata.name == 'anteroom'"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE], scope: Namespaced}
---
apiVersion: v1
kind: Namespace
metadata:
  name: anteroom-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
