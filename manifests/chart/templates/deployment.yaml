{{- include "anteroom.check" . -}}
{{- $name := include "anteroom.name" . -}}
{{- $selfManaged := eq .Values.tls.source "self-managed" -}}
{{- $kinds := list -}}
{{- range include "anteroom.kinds" . | fromYamlArray }}{{ $kinds = append $kinds .kind }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "anteroom.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  minReadySeconds: {{ .Values.minReadySeconds }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: {{ .Values.maxSurge }}
  selector:
    matchLabels:
      {{- include "anteroom.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "anteroom.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "anteroom.dev/kinds" (join "," $kinds)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      # The Service's variables would be named ANTEROOM_*, like those that set flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "anteroom.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: anteroom
          image: {{ include "anteroom.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --name={{ $name }}
            - --config=/etc/anteroom/config/config.yaml
            - --keep-state
            - --image={{ include "anteroom.image" . }}
            - --webhook-bind-address=:{{ .Values.ports.webhook }}
            - --health-probe-bind-address=:{{ .Values.ports.health }}
            - --metrics-bind-address=:{{ .Values.ports.metrics }}
            - --server-name={{ $name }}.{{ .Release.Namespace }}.svc
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            - --shutdown-timeout={{ sub .Values.terminationGracePeriodSeconds 5 }}s
            {{- if eq .Values.registration "armed" }}
            - --arm
            {{- else }}
            - --check-ca-bundle
            {{- end }}
            {{- if $selfManaged }}
            - --self-managed-tls
            - --leaf-lifetime={{ .Values.tls.selfManaged.leafLifetime }}
            - --ca-lifetime={{ .Values.tls.selfManaged.caLifetime }}
            - --ca-overlap={{ .Values.tls.selfManaged.caOverlap }}
            {{- else }}
            - --cert-dir=/etc/anteroom/tls
            {{- end }}
            {{- if (.Values.events).enabled }}
            - --events
            {{- end }}
            {{- if .Values.discovery.enabled }}
            - --discover
            {{- end }}
            {{- with include "anteroom.facts" . }}
            - --facts={{ . }}
            {{- end }}
            {{- if (.Values.metrics).byNamespace }}
            - --metrics-by-namespace
            {{- with .Values.metrics.maxSeries }}
            - --metrics-max-series={{ int . }}
            {{- end }}
            {{- end }}
            {{- if (.Values.metrics).byDryRun }}
            - --metrics-by-dry-run
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            {{- range $port := list "webhook" "health" "metrics" }}
            - name: {{ $port }}
              containerPort: {{ get $.Values.ports $port }}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/anteroom/config, readOnly: true}
            {{- if not $selfManaged }}
            - {name: tls, mountPath: /etc/anteroom/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
            # A deleted ConfigMap must not keep replicas from starting on the last good configuration.
            optional: true
        {{- if not $selfManaged }}
        - name: tls
          secret:
            secretName: {{ ternary .Values.tls.secret.name (printf "%s-serving" $name) (eq .Values.tls.source "secret") }}
        {{- end }}
