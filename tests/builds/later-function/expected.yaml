apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: unlist.krm/v1
  kind: Unlist
  metadata:
    annotations:
      config.kubernetes.io/function: |
        exec:
          path: unlist
      config.kubernetes.io/local-config: 'true'
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: unlist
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
results:
- message: "DenyList deny would be dropped again after the later function Cat cat in cat.yaml; move that step, with the resources that it is for, to a base of its own, and keep unlist last here"
  severity: error
  resourceRef:
    apiVersion: e.io/v1
    kind: DenyList
    name: deny
  tags:
    reason: cannot-recover
