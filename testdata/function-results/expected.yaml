apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1   # untouched
  kind:   Namespace
  metadata: {name: shop}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: "yes", namespace: "0755"}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: "two\nlines \"quoted\""}
- {apiVersion: kafka.example.com/v1, kind: AccessControlList, metadata: {name: readers}, spec: {}}
- {apiVersion: example.com/v1, kind: DenyList, metadata: {name: nobody}, items: []}
results:
- message: an earlier warning
  severity: warning
- message: "RoleList shop/roles has `metadata.continue`, so it is only one page of a paginated API response; fetch the remaining pages too"
  severity: warning
  resourceRef:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleList
    name: roles
    namespace: shop
  field:
    path: metadata.continue
  tags:
    reason: partial-page
- message: "RoleList shop/roles is split, and its members do not inherit its namespace (shop) or labels (team)"
  severity: warning
  resourceRef:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleList
    name: roles
    namespace: shop
  tags:
    reason: wrapper-dropped
- message: "items[1] of RoleList shop/roles is null and is skipped"
  severity: warning
  resourceRef:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleList
    name: roles
    namespace: shop
  field:
    path: "items[1]"
  tags:
    reason: null-member
- message: "DenyList nobody is kept as a resource because it has a name, and its `items` do not show that it is a list. To classify this kind explicitly, set `keep: [DenyList.example.com]` for a resource or `split: [DenyList.example.com]` for a list (flags: --keep, --split). Note that kubectl, Argo CD and Flux treat any object with top-level `items` as a list"
  severity: warning
  resourceRef:
    apiVersion: example.com/v1
    kind: DenyList
    name: nobody
  field:
    path: items
  tags:
    reason: ambiguous
- message: an earlier note
  severity: info
- message: "Namespace shop is kept as a resource because its kind does not end in List"
  severity: info
  resourceRef:
    apiVersion: v1
    kind: Namespace
    name: shop
  tags:
    reason: no-list-suffix
- message: "Role 0755/yes is extracted from items[0] of RoleList roles, which is a list because its kind ends in List and its API group is built in"
  severity: info
  resourceRef:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    name: "yes"
    namespace: "0755"
  tags:
    reason: built-in-list
- message: "Role \"two\\nlines \\\"quoted\\\"\" is extracted from items[2] of RoleList roles, which is a list because its kind ends in List and its API group is built in"
  severity: info
  resourceRef:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    name: "two\nlines \"quoted\""
  tags:
    reason: built-in-list
- message: "List has no members and is removed. It is a list because its type is v1 List"
  severity: info
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  tags:
    reason: core-list
- message: "AccessControlList readers is kept as a resource because it has `spec`, `status` or `data`, unlike a list"
  severity: info
  resourceRef:
    apiVersion: kafka.example.com/v1
    kind: AccessControlList
    name: readers
  tags:
    reason: has-body
functionConfig:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: function-input}
  data: {report: all}
