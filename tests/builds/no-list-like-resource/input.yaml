apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      internal.config.kubernetes.io/previousKinds: ConfigMap
      internal.config.kubernetes.io/previousNames: map
      internal.config.kubernetes.io/previousNamespaces: default
      kustomize.config.k8s.io/id: |
        kind: ConfigMap
        name: map
        namespace: shop
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: map
    namespace: shop
functionConfig:
  apiVersion: unlist.krm/v1
  kind: Unlist
  metadata:
    annotations:
      config.kubernetes.io/function: |
        exec:
          path: unlist
      config.kubernetes.io/local-config: 'true'
    name: unlist
