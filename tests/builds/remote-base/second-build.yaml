apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: e.io/v1
  kind: AccessControlList
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: AccessControlList
      internal.config.kubernetes.io/previousNames: readers
      internal.config.kubernetes.io/previousNamespaces: default
      kustomize.config.k8s.io/id: |
        group: e.io
        kind: AccessControlList
        name: a-readers
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: a-readers
  spec:
    topic: orders
functionConfig:
  apiVersion: unlist.krm/v1
  kind: UnlistCapture
  metadata:
    annotations:
      config.kubernetes.io/function: |
        exec:
          path: UNLIST
      config.kubernetes.io/local-config: 'true'
    name: unlist-capture

