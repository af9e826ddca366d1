# Rendered from manifests/chart by manifests/render. Edit the chart, not this file.
---
# Source: anteroom/templates/cert-manager.yaml
# The trust anchor. Its subject and key never change, so every leaf verifies against every issue of it.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: anteroom-ca
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
spec:
  isCA: true
  commonName: anteroom-ca
  secretName: anteroom-ca
  duration: 87600h0m0s
  # Longer than a leaf lives, so that no leaf outlasts the copy of the CA stored beside it.
  renewBefore: 8760h0m0s
  privateKey: {algorithm: ECDSA, size: 256, encoding: PKCS8, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: anteroom-root}
---
# Source: anteroom/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: anteroom-serving
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
spec:
  dnsNames:
    - anteroom.anteroom-system.svc
  usages: [digital signature, server auth]
  secretName: anteroom-serving
  duration: 2160h0m0s
  renewBefore: 720h0m0s
  privateKey: {algorithm: ECDSA, size: 256, encoding: PKCS8, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: anteroom-ca}
---
# Source: anteroom/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: anteroom-root
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
spec:
  selfSigned: {}
---
# Source: anteroom/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: anteroom-ca
  namespace: anteroom-system
  labels:
    app.kubernetes.io/name: anteroom
    app.kubernetes.io/instance: anteroom
    app.kubernetes.io/version: "0.1.0"
spec:
  ca:
    secretName: anteroom-ca

