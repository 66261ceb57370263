apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1   # untouched
  kind:   Namespace
  metadata: {name: shop}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleList
  metadata: {name: roles, namespace: shop, labels: {team: a}, continue: next}
  items:
    - metadata: {name: "yes", namespace: "0755"}
    - ~
    - metadata: {name: "two\nlines \"quoted\""}
- {apiVersion: v1, kind: List, items: []}
- {apiVersion: kafka.example.com/v1, kind: AccessControlList, metadata: {name: readers}, spec: {}}
- {apiVersion: example.com/v1, kind: DenyList, metadata: {name: nobody}, items: []}
results:
- message: an earlier warning
  severity: warning
- message: an earlier note
  severity: info
functionConfig:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: function-input}
  data: {report: all}
