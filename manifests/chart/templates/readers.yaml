{{- $name := include "anteroom.name" . -}}
{{- $readers := .Values.readers | default dict -}}
# With this role and the next, `audit`, `check --cluster` and `why` judge as the webhook does. Bind this one cluster-wide.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-reader
  labels:
    {{- include "anteroom.labels" . | nindent 4 }}
rules:
  # To find the installation.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}, {{ $name }}-state]
    verbs: [get]
  {{- range $source, $fact := include "anteroom.sources" . | fromYaml }}
  {{- if and (get $.Values.facts $source) (not $fact.namespaced) }}
  - apiGroups: [{{ $fact.group | quote }}]
    resources: [{{ $fact.resource }}]
    verbs: [{{ ternary "get" "list" (eq $source "namespaces") }}]
  {{- end }}
  {{- end }}
---
# Bind this one in each namespace whose facts a user may see.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-namespace-reader
  labels:
    {{- include "anteroom.labels" . | nindent 4 }}
    {{- if $readers.aggregateToView }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  {{- range $source, $fact := include "anteroom.sources" . | fromYaml }}
  {{- if and (get $.Values.facts $source) $fact.namespaced }}
  - apiGroups: [{{ $fact.group | quote }}]
    resources: [{{ $fact.resource }}]
    verbs: [list]
  {{- end }}
  {{- end }}
{{- with $readers.subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-reader
  labels:
    {{- include "anteroom.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-reader}
subjects:
  {{- toYaml . | nindent 2 }}
{{- end }}
