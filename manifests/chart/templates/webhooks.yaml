{{- define "anteroom.clientConfig" -}}
{{- $root := first . -}}
clientConfig:
  service:
    name: {{ include "anteroom.name" $root }}
    namespace: {{ $root.Release.Namespace }}
    port: {{ $root.Values.service.port }}
    path: {{ last . }}
  {{- if and (eq $root.Values.tls.source "secret") $root.Values.tls.secret.caBundle }}
  caBundle: {{ b64enc $root.Values.tls.secret.caBundle }}
  {{- end }}
admissionReviewVersions: [v1]
{{- end -}}

{{- $name := include "anteroom.name" . -}}
{{- $kinds := include "anteroom.kinds" . | fromYamlArray -}}
{{- $failurePolicy := deepCopy .Values.webhooks.failurePolicy -}}
{{- if not $failurePolicy.validating -}}
{{- $_ := set $failurePolicy "validating" (ternary "Ignore" "Fail" (eq (toString (.Values.config).mode) "warn")) -}}
{{- end -}}
{{- $annotations := deepCopy .Values.webhooks.annotations -}}
{{- if eq .Values.tls.source "cert-manager" -}}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s-ca" .Release.Namespace $name) -}}
{{- end -}}

{{- range $phase, $adjective := dict "mutate" "mutating" "validate" "validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ title $adjective }}WebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "anteroom.labels" $ | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  # Matches only the dry run by which the path from the API server is proved.
  - name: canary.{{ $phase }}.anteroom.dev
    {{- include "anteroom.clientConfig" (list $ (printf "/%s-canary" $phase)) | nindent 4 }}
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 2
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ $.Release.Namespace }}
    objectSelector:
      matchLabels:
        anteroom.dev/canary: {{ $name }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE], scope: Namespaced}
  {{- if eq $.Values.registration "armed" }}
  # These have no rules, and so match nothing, until the server adds them.
  {{- end }}
  {{- range $kinds }}
  {{- if or (eq $phase "validate") (not .onlyValidated) }}
  - name: {{ .kind }}.{{ $phase }}.anteroom.dev
    {{- $path := printf "/%s-%s-%s-%s" $phase (replace "." "-" .group) .version .kind }}
    {{- include "anteroom.clientConfig" (list $ $path) | nindent 4 }}
    {{- $recordsEvents := and (eq $phase "validate") ($.Values.events).enabled }}
    sideEffects: {{ if $recordsEvents }}NoneOnDryRun{{ else }}None{{ end }}
    failurePolicy: {{ get $failurePolicy $adjective }}
    timeoutSeconds: {{ $.Values.webhooks.timeoutSeconds }}
    {{- if eq $phase "mutate" }}
    reinvocationPolicy: IfNeeded
    {{- end }}
    {{- range $key := list "namespaceSelector" "objectSelector" "matchConditions" }}
    {{- with get $.Values.webhooks $key }}
    {{- dict $key . | toYaml | nindent 4 }}
    {{- end }}
    {{- end }}
    {{- if and (eq $.Values.registration "static") (not (has .kind ($.Values.webhooks.staticExcept | default list))) }}
    rules:
      - apiGroups: [{{ .group }}]
        apiVersions: [{{ .version }}]
        resources: [{{ .kind }}s]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    {{- end }}
  {{- end }}
  {{- end }}
  {{- if eq $phase "validate" }}
  # Refuses a bad configuration. It fails open, so that the ConfigMap can be mended while no replica answers.
  - name: configuration.validate.anteroom.dev
    {{- include "anteroom.clientConfig" (list $ "/validate-configuration") | nindent 4 }}
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ $.Release.Namespace }}
    matchConditions:
      - {name: own-config-map, expression: "has(object.metadata.name) && object.metadata.name == '{{ $name }}'"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE], scope: Namespaced}
  {{- end }}
{{- end }}
