{{- $name := include "anteroom.name" . -}}
{{- $armed := eq .Values.registration "armed" -}}
{{- $selfManaged := eq .Values.tls.source "self-managed" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-state]
    verbs: [list, watch, patch]
  {{- if $armed }}
  # The canary, a dry run of a server-side apply: unlike a POST, that can be confined to one name.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-canary]
    verbs: [create, patch]
  # To arm a new kind only once the Pods of an older release have gone.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [{{ $name }}]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "anteroom.labels" . | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [list, watch{{ if or $armed $selfManaged }}, patch{{ end }}]
  {{- if (.Values.events).enabled }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  {{- end }}
  {{- if .Values.discovery.enabled }}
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
  {{- end }}
  {{- range $source, $fact := include "anteroom.sources" . | fromYaml }}
  {{- if get $.Values.facts $source }}
  - apiGroups: [{{ $fact.group | quote }}]
    resources: [{{ $fact.resource }}]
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
