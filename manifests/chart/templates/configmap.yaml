{{- /* Helm reads a bare `off` as false. */ -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
  annotations:
    # Replicas that run another image only warn of what they find wrong here.
    anteroom.dev/image: {{ include "anteroom.image" . | quote }}
data:
  config.yaml: |
    {{- $config := merge (deepCopy .Values.config) (dict "mode" "enforce") }}
    {{- range $scope := prepend ($config.namespaces | default list) $config }}
    {{- range $rule, $severity := $scope.rules }}
    {{- if not $severity }}{{ $_ := set $scope.rules $rule "off" }}{{ end }}
    {{- end }}
    {{- end }}
    {{- toYaml $config | nindent 4 }}
---
# Empty here. The replicas keep the last good configuration in it, and the operators that they have discovered.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "anteroom.metadata" (list . "-state") | nindent 2 }}
