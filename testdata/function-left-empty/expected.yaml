apiVersion: config.kubernetes.io/v1beta1
kind: ResourceList
items: []
# - a member that is commented out
results:
- message: "List has no members and is removed. It is a list because its type is v1 List"
  severity: info
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  tags:
    reason: core-list
