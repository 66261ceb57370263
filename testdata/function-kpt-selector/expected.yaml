apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: Secret
  metadata:
    annotations:
      internal.config.kubernetes.io/path: a.yaml
      config.kubernetes.io/path: a.yaml
      internal.config.kubernetes.io/index: '3'
      config.kubernetes.io/index: '3'

    # about the name
    name: one
- apiVersion: v1
  kind: Secret
  metadata:
    annotations:
      internal.config.kubernetes.io/path: a.yaml
      config.kubernetes.io/path: a.yaml
      internal.config.kubernetes.io/index: '03'
      config.kubernetes.io/index: '03'
    name: two
