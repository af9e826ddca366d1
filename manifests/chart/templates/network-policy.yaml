{{- if (.Values.networkPolicy).enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "anteroom.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    # `wait` and `doctor` reach the health port through the API server. A Pod's own node is always let in.
    - ports: [{port: webhook, protocol: TCP}, {port: health, protocol: TCP}]
      from:
        {{- toYaml .Values.networkPolicy.webhookFrom | nindent 8 }}
    - ports: [{port: metrics, protocol: TCP}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
