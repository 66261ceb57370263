apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: e.io/v1
  kind: DenyList
  metadata:
    annotations:
      internal.config.kubernetes.io/previousKinds: DenyList,UnlistMask,DenyListUnlistMask
      internal.config.kubernetes.io/previousNames: deny,deny,deny
      internal.config.kubernetes.io/previousNamespaces: ',,'
      kustomize.config.k8s.io/id: |
        group: e.io
        kind: DenyList
        name: deny
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: deny
  spec:
    size: 2
- apiVersion: v1
  data:
    a: b
  kind: ConfigMap
  metadata:
    annotations:
      kustomize.config.k8s.io/id: |
        kind: ConfigMap
        name: map
        version: v1
      config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/annotations-migration-resource-id: '1'
      internal.config.kubernetes.io/id: '2'
      config.k8s.io/id: '2'
    name: map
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

