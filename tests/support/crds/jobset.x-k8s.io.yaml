# A stand-in for tests: it accepts any field, and sets only the main defaults of the real CRD and one of its rules.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobsets.jobset.x-k8s.io
spec:
  group: jobset.x-k8s.io
  scope: Namespaced
  names: {kind: JobSet, plural: jobsets}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                volumeClaimPolicies:
                  type: array
                  maxItems: 50
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                  x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]
                replicatedJobs:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      replicas: {type: integer, default: 1}
                      groupName: {type: string, default: default}
