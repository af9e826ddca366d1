{{- if (.Values.dashboard).enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "anteroom.metadata" (list . "-dashboard") | nindent 2 }}
    {{- with .Values.dashboard.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .Values.dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  anteroom.json: |
    {{- .Files.Get "dashboards/anteroom.json" | trim | nindent 4 }}
{{- end }}
