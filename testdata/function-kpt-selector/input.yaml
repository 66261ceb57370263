apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: SecretList
  metadata:
    name: list
    annotations:
      internal.config.kubernetes.io/path: 'a.yaml'
      internal.config.kubernetes.io/index: '3'
      internal.config.k8s.io/kpt-resource-id: '4'
  items:
  - metadata:
      # about the name
      name: one
  - metadata:
      name: two
