{{- define "anteroom.name" -}}
{{- $derived := ternary .Release.Name (printf "%s-anteroom" .Release.Name) (contains "anteroom" .Release.Name) -}}
{{- .Values.fullnameOverride | default $derived | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "anteroom.selector" -}}
app.kubernetes.io/name: anteroom
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "anteroom.labels" -}}
{{ include "anteroom.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The metadata of a namespaced object. Takes the root context and a suffix for the name. */}}
{{- define "anteroom.metadata" -}}
{{- $root := first . -}}
name: {{ include "anteroom.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace }}
labels:
  {{- include "anteroom.labels" $root | nindent 2 }}
{{- end }}

{{- define "anteroom.image" -}}
{{- with .Values.image -}}
{{- $tag := .tag | default $.Chart.AppVersion -}}
{{- /* A tag of digits in a values file arrives as a float. */ -}}
{{- $tag = ternary (int64 $tag) $tag (kindIs "float64" $tag) -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ $tag }}{{ end }}
{{- end }}
{{- end }}

{{/* The kinds that this release judges. */}}
{{- define "anteroom.kinds" -}}
- {kind: raycluster, group: ray.io, version: v1}
- {kind: rayjob, group: ray.io, version: v1}
- {kind: rayservice, group: ray.io, version: v1}
- {kind: raycronjob, group: ray.io, version: v1}
- {kind: jobset, group: jobset.x-k8s.io, version: v1alpha2}
- {kind: trainjob, group: trainer.kubeflow.org, version: v1alpha1, onlyValidated: true}
{{- end }}

{{/* The resource behind each source of facts. */}}
{{- define "anteroom.sources" -}}
service-accounts: {group: "", resource: serviceaccounts, namespaced: true}
claims: {group: "", resource: persistentvolumeclaims, namespaced: true}
priority-classes: {group: scheduling.k8s.io, resource: priorityclasses}
runtime-classes: {group: node.k8s.io, resource: runtimeclasses}
local-queues: {group: kueue.x-k8s.io, resource: localqueues, namespaced: true}
cluster-queues: {group: kueue.x-k8s.io, resource: clusterqueues}
cohorts: {group: kueue.x-k8s.io, resource: cohorts}
resource-flavors: {group: kueue.x-k8s.io, resource: resourceflavors}
topologies: {group: kueue.x-k8s.io, resource: topologies}
admission-checks: {group: kueue.x-k8s.io, resource: admissionchecks}
workload-priority-classes: {group: kueue.x-k8s.io, resource: workloadpriorityclasses}
ray-clusters: {group: ray.io, resource: rayclusters, namespaced: true}
quotas: {group: "", resource: resourcequotas, namespaced: true}
limit-ranges: {group: "", resource: limitranges, namespaced: true}
namespaces: {group: "", resource: namespaces}
nodes: {group: "", resource: nodes}
device-classes: {group: resource.k8s.io, resource: deviceclasses}
resource-claims: {group: resource.k8s.io, resource: resourceclaims, namespaced: true}
resource-claim-templates: {group: resource.k8s.io, resource: resourceclaimtemplates, namespaced: true}
cluster-training-runtimes: {group: trainer.kubeflow.org, resource: clustertrainingruntimes}
training-runtimes: {group: trainer.kubeflow.org, resource: trainingruntimes, namespaced: true}
{{- end }}

{{/* The sources of facts that are on, separated by commas. */}}
{{- define "anteroom.facts" -}}
{{- $on := list -}}
{{- range $source, $enabled := .Values.facts }}{{ if $enabled }}{{ $on = append $on $source }}{{ end }}{{ end -}}
{{ join "," $on }}
{{- end }}

{{/* Refuses values that the schema cannot see are at odds. */}}
{{- define "anteroom.check" -}}
{{- with .Values -}}
{{- if eq .tls.source "secret" -}}
  {{- if not .tls.secret.name }}{{ fail "tls.source=secret needs tls.secret.name" }}{{ end -}}
  {{- if not (or .tls.secret.caBundle .webhooks.annotations) -}}
    {{- fail "tls.source=secret needs the CA: pass --set-file tls.secret.caBundle=ca.crt, or name an injector in webhooks.annotations" -}}
  {{- end -}}
{{- end -}}
{{- if lt (int .terminationGracePeriodSeconds) (add .shutdownDelaySeconds 5) -}}
  {{- fail "terminationGracePeriodSeconds must exceed shutdownDelaySeconds by 5 or more" -}}
{{- end -}}
{{- if and (.networkPolicy).enabled (not .networkPolicy.webhookFrom) -}}
  {{- fail "networkPolicy.enabled needs networkPolicy.webhookFrom: the addresses that the API server calls from" -}}
{{- end -}}
{{- if ne (values .ports | toStrings | uniq | len) 3 }}{{ fail "ports.webhook, ports.health and ports.metrics must differ" }}{{ end -}}
{{- end -}}
{{- end }}
