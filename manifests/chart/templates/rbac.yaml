{{- $name := include "anteroom.name" . -}}
{{- $armed := eq .Values.registration "armed" -}}
{{- $selfManaged := eq .Values.tls.source "self-managed" -}}
{{- $facts := dict
  "service-accounts" (list "" "serviceaccounts")
  "claims" (list "" "persistentvolumeclaims")
  "priority-classes" (list "scheduling.k8s.io" "priorityclasses")
  "runtime-classes" (list "node.k8s.io" "runtimeclasses")
  "local-queues" (list "kueue.x-k8s.io" "localqueues")
  "cluster-queues" (list "kueue.x-k8s.io" "clusterqueues")
  "cohorts" (list "kueue.x-k8s.io" "cohorts")
  "resource-flavors" (list "kueue.x-k8s.io" "resourceflavors")
  "admission-checks" (list "kueue.x-k8s.io" "admissionchecks")
  "workload-priority-classes" (list "kueue.x-k8s.io" "workloadpriorityclasses")
  "ray-clusters" (list "ray.io" "rayclusters")
  "quotas" (list "" "resourcequotas")
  "limit-ranges" (list "" "limitranges")
  "namespaces" (list "" "namespaces")
  "nodes" (list "" "nodes")
  "device-classes" (list "resource.k8s.io" "deviceclasses")
  "resource-claims" (list "resource.k8s.io" "resourceclaims")
  "resource-claim-templates" (list "resource.k8s.io" "resourceclaimtemplates")
-}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
{{- if or $armed $selfManaged }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
rules:
  {{- if $armed }}
  # The canary, a dry run of a server-side apply: unlike a POST, that can be confined to one name.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-canary]
    verbs: [create, patch]
  {{- end }}
  {{- if $selfManaged }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-tls]
    verbs: [get, list, watch, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }}}
{{- end }}
{{- if or $armed $selfManaged .Values.discovery.enabled (include "anteroom.facts" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "anteroom.labels" . | nindent 4 }}
rules:
  {{- if or $armed $selfManaged }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [list, watch, patch]
  {{- end }}
  {{- if .Values.discovery.enabled }}
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [jobset-manager-config, jobset-controller-config]
    verbs: [get]
  {{- end }}
  {{- range $source, $resource := $facts }}
  {{- if get $.Values.facts $source }}
  - apiGroups: [{{ first $resource | quote }}]
    resources: [{{ last $resource }}]
    verbs: [list, watch]
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "anteroom.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }}}
{{- end }}
