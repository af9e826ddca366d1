{{- if eq .Values.tls.source "cert-manager" }}
{{- $name := include "anteroom.name" . }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "anteroom.metadata" (list . "-root") | nindent 2 }}
spec:
  selfSigned: {}
---
# The trust anchor. Its subject and key never change, so every leaf verifies against every issue of it.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "anteroom.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h0m0s
  # Longer than a leaf lives, so that no leaf outlasts the copy of the CA stored beside it.
  renewBefore: 8760h0m0s
  privateKey: {algorithm: ECDSA, size: 256, encoding: PKCS8, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "anteroom.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "anteroom.metadata" (list . "-serving") | nindent 2 }}
spec:
  dnsNames:
    - {{ $name }}.{{ .Release.Namespace }}.svc
  usages: [digital signature, server auth]
  secretName: {{ $name }}-serving
  duration: 2160h0m0s
  renewBefore: 720h0m0s
  privateKey: {algorithm: ECDSA, size: 256, encoding: PKCS8, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: {{ $name }}-ca}
{{- end }}
