apiVersion: v1
kind: Service
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "anteroom.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.service.port }}, targetPort: webhook}
    - {name: metrics, port: {{ .Values.ports.metrics }}, targetPort: metrics}
