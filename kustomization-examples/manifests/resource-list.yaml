apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: List
  items:
  - {apiVersion: v1, kind: Secret, metadata: {name: login}}
- {apiVersion: acl.kafka.crossplane.io/v1alpha1, kind: AccessControlList, metadata: {name: readers}}
