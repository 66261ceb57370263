apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- {apiVersion: v1, kind: Secret, metadata: {name: first, labels: &x {from: first}}}
- apiVersion: v1
  kind: List
  x-shared: &removed {from: wrapper}
  items:
  - {apiVersion: v1, kind: Secret, metadata: {name: a, labels: *x}, data: &x {from: a}}
  - {apiVersion: v1, kind: Secret, metadata: {name: b, labels: *x}}
- {apiVersion: v1, kind: Secret, metadata: {name: last, labels: *removed}, data: *x}
