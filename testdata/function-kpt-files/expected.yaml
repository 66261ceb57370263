apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: Secret
  metadata:
    name: later
    annotations:
      config.kubernetes.io/index: '2'
      config.kubernetes.io/path: 'a.yaml'
      internal.config.kubernetes.io/index: '2'
      internal.config.kubernetes.io/path: 'a.yaml'
- apiVersion: v1
  kind: Secret
  metadata:
    name: one
    annotations: &shared {internal.config.kubernetes.io/seqindent: 'wide', internal.config.kubernetes.io/path: a.yaml, config.kubernetes.io/path: a.yaml, internal.config.kubernetes.io/index: '0', config.kubernetes.io/index: '0', team: a}
  data: {team: a}
- {apiVersion: v1, kind: Secret, metadata: {annotations: {internal.config.kubernetes.io/seqindent: 'wide', internal.config.kubernetes.io/path: a.yaml, config.kubernetes.io/path: a.yaml, internal.config.kubernetes.io/index: '1', config.kubernetes.io/index: '1'}, name: two}}
- apiVersion: v1
  kind: Secret
  metadata:
    name: elsewhere
    annotations:
      config.kubernetes.io/index: '1'
      config.kubernetes.io/path: 'b.yaml'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/path: 'b.yaml'
results:
- message: "Secret one is extracted from items[0] of SecretList list, which is a list because its kind ends in List and its API group is built in"
  severity: info
  resourceRef:
    apiVersion: v1
    kind: Secret
    name: one
  file:
    path: a.yaml
    index: 0
  tags:
    reason: built-in-list
- message: "Secret two is extracted from items[1] of SecretList list, which is a list because its kind ends in List and its API group is built in"
  severity: info
  resourceRef:
    apiVersion: v1
    kind: Secret
    name: two
  file:
    path: a.yaml
    index: 1
  tags:
    reason: built-in-list
