{{- $name := include "anteroom.name" . -}}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "anteroom.selector" . | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
{{- if .Values.alerts.enabled }}
{{- $ours := printf `namespace="%s", service="%s"` .Release.Namespace $name }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
    {{- with .Values.alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: anteroom
      rules:
        - alert: AnteroomDown
          expr: absent(anteroom_ready{ {{- $ours -}} } == 1)
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica is ready. Run `anteroom doctor`.
        - alert: AnteroomCallsFailing
          expr: >-
            sum(rate(apiserver_admission_webhook_rejection_count{name=~".+\\.anteroom\\.dev", name!~"canary\\..+",
            error_type="calling_webhook_error"}[5m])) > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: The API server refuses workloads because it cannot reach anteroom. Run `anteroom doctor`.
        - alert: AnteroomCallsSkipped
          expr: >-
            sum(rate(apiserver_admission_webhook_fail_open_count{name=~".+\\.anteroom\\.dev",
            name!~"configuration\\..+"}[5m])) > 0
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: The API server cannot reach anteroom, and passes workloads on without it. Run `anteroom doctor`.
        {{- if eq .Values.registration "armed" }}
        - alert: AnteroomNotArmed
          expr: max(anteroom_armed{ {{- $ours -}} }) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The webhooks have no rules, so workloads are not judged. Run `anteroom doctor`.
        {{- end }}
        - alert: AnteroomCertificateExpiring
          expr: min(anteroom_certificate_expiry_timestamp_seconds{ {{- $ours -}} }) - time() < 7 * 86400
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A served certificate expires within a week.
        - alert: AnteroomConfigurationRefused
          expr: min(anteroom_config_current{ {{- $ours -}} }) == 0
          labels: {severity: warning}
          annotations:
            summary: A replica refuses the stored configuration, and runs the last good one if there is one. Run `anteroom doctor`.
        - alert: AnteroomExceptionEnding
          expr: max by (rules, namespaces) (anteroom_exception_end_timestamp_seconds{ {{- $ours -}} }) - time() > 0 < 14 * 86400
          labels: {severity: warning}
          annotations:
            summary: {{ `"The exception for {{ $labels.rules }} in {{ $labels.namespaces }} ends in {{ $value | humanizeDuration }}."` }}
        {{- range $alert, $counter := dict "CertificateRefused" "certificate_reload_errors" "ReviewFaults" "review_faults" }}
        - alert: Anteroom{{ $alert }}
          expr: sum(increase(anteroom_{{ $counter }}_total{ {{- $ours -}} }[30m])) > 0
          labels: {severity: warning}
          annotations:
            summary: anteroom_{{ $counter }}_total has risen. The replicas' logs give the cause.
        {{- end }}
        - alert: AnteroomFactsUnavailable
          expr: max by (source) (anteroom_source_state{ {{- $ours -}} , state=~"forbidden|failing"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ `"The source {{ $labels.source }} cannot be read, so its rules are off or out of date."` }}
{{- end }}
