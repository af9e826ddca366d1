# Verdicts were recorded from KubeRay 1.7.0, JobSet 0.12.0 and kube-apiserver 1.34.3.

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: ckpt, mountPath: /ckpt}]
    volumeClaimPolicies:
      - templates:
          - {metadata: {name: ckpt}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}}
      - templates:
          - {metadata: {name: ckpt}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/claim-name-duplicate volumeClaimPolicies[1].templates[0].metadata.name

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: ckpt, mountPath: /ckpt}]
    volumeClaimPolicies:
      - retentionPolicy: {whenDeleted: Retain}
        templates:
          - {metadata: {name: ckpt}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}}
  expect: admit

- base: [JobSet]
  edit:
    replicatedJobs[1].template.spec.template.spec.containers[0].volumeMounts: [{name: ckpt, mountPath: /ckpt}]
    replicatedJobs[1].template.spec.template.spec.volumes: [{name: ckpt, emptyDir: {}}]
    volumeClaimPolicies:
      - templates:
          - {metadata: {name: ckpt}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Ti}}}}
  expect: deny
  refusedBy: webhook
  denials:
    - jobset/claim-volume-conflict replicatedJobs[1].template.spec.template.spec.volumes[0].name
