apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: ConfigMap
      internal.config.kubernetes.io/previousNames: eu-settings
      internal.config.kubernetes.io/previousNamespaces: default
      kustomize.config.k8s.io/id: |
        kind: ConfigMap
        name: a-eu-settings
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: a-eu-settings
- apiVersion: e.io/v1
  kind: AccessControlList
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: AccessControlList
      internal.config.kubernetes.io/previousNames: eu-readers
      internal.config.kubernetes.io/previousNamespaces: default
      kustomize.config.k8s.io/id: |
        group: e.io
        kind: AccessControlList
        name: a-eu-readers
        version: v1
      config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/annotations-migration-resource-id: '1'
      internal.config.kubernetes.io/id: '2'
      config.k8s.io/id: '2'
    name: a-eu-readers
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

