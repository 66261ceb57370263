apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: Secret
  metadata:
    name: later
    annotations:
      config.kubernetes.io/index: '1'
      config.kubernetes.io/path: 'a.yaml'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/path: 'a.yaml'
- apiVersion: v1
  kind: SecretList
  metadata:
    name: list
    annotations:
      config.kubernetes.io/index: '0'
      config.kubernetes.io/path: 'a.yaml'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/path: 'a.yaml'
      internal.config.kubernetes.io/seqindent: 'wide'
      internal.config.kubernetes.io/id: '2'
  items:
  - metadata:
      name: one
      annotations: &shared {team: a}
    data: *shared
  - {metadata: {name: two}}
- apiVersion: v1
  kind: Secret
  metadata:
    name: elsewhere
    annotations:
      config.kubernetes.io/index: '1'
      config.kubernetes.io/path: 'b.yaml'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/path: 'b.yaml'
