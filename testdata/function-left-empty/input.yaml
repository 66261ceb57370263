apiVersion: config.kubernetes.io/v1beta1
kind: ResourceList
items:
- apiVersion: v1
  kind: List
  items:
  # - a member that is commented out
results: []
