apiVersion: v2
name: anteroom
description: An admission webhook that says at apply time why a Ray, JobSet or TrainJob workload would never start
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [admission-webhook, ray, jobset]
annotations:
  artifacthub.io/license: Apache-2.0
