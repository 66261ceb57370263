apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- {apiVersion: v1, kind: Secret, metadata: {name: first, labels: &x {from: first}}}
- {apiVersion: v1, kind: Secret, metadata: {name: a, labels: {from: first}}, data: &x {from: a}}
- {apiVersion: v1, kind: Secret, metadata: {name: b, labels: {from: a}}}
- {apiVersion: v1, kind: Secret, metadata: {name: last, labels: {from: wrapper}}, data: *x}
results:
- message: "List is split, and its members do not inherit its `x-shared`"
  severity: warning
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  tags:
    reason: wrapper-dropped
