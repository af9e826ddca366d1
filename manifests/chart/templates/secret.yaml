{{- if eq .Values.tls.source "self-managed" }}
# Empty here, and filled by the replicas. They need no right to create Secrets, and it goes with the release.
apiVersion: v1
kind: Secret
metadata:
  {{- include "anteroom.metadata" (list . "-tls") | nindent 2 }}
type: Opaque
{{- end }}
