apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: List
  items:
  - {apiVersion: v1, kind: Secret, metadata: {name: fine}}
  - text
  - metadata: {name: untyped}
  - {kind: Secret, metadata: {name: no-version}}
  - {apiVersion: v1, kind: List, items: [[]]}
- {apiVersion: v1, kind: List, items: {a: b}}
- {apiVersion: v1, kind: List, Items: [{apiVersion: v1, kind: Secret}]}
- apiVersion: v1
  kind: Secret
  kind: List
- apiVersion: v1
  kind: SecretList
  metadata: {annotations: {helm.sh/hook: test}}
  items: [{metadata: {name: a, annotations: text}}]
results:
- message: "items[1] of List is a scalar, but a list member must be a mapping; replace it with a resource, or remove it"
  severity: error
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  field:
    path: "items[1]"
  tags:
    reason: bad-member
- message: "items[2] of List has no resource type, and the type cannot be inferred from its list; give the member an `apiVersion` and a `kind`"
  severity: error
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  field:
    path: "items[2]"
  tags:
    reason: untyped-member
- message: "items[3] of List has no resource type, and the type cannot be inferred from its list; give the member an `apiVersion`"
  severity: error
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  field:
    path: "items[3]"
  tags:
    reason: untyped-member
- message: "items[4].items[0] of List is a sequence, but a list member must be a mapping; replace it with a resource, or remove it"
  severity: error
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  field:
    path: "items[4].items[0]"
  tags:
    reason: bad-member
- message: "List is a list, but its `items` is a mapping; make `items` a sequence, or set `keep: [List]` to keep the object as a resource"
  severity: error
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  field:
    path: items
  tags:
    reason: bad-items
- message: "List is a list that has other fields but no `items`, so splitting it would lose those fields; put the members under `items`, or set `keep: [List]` to keep the object as a resource"
  severity: error
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  field:
    path: items
  tags:
    reason: bad-items
- message: "List has a duplicate key `kind` on line 16; if these are two resources, start the second with `- `"
  severity: error
  resourceRef:
    apiVersion: v1
    kind: List
    name: ""
  field:
    path: kind
  tags:
    reason: repeated-key
- message: "items[0] of SecretList cannot inherit its list's annotations, because its `annotations` is not a mapping; make that field a mapping"
  severity: error
  resourceRef:
    apiVersion: v1
    kind: SecretList
    name: ""
  field:
    path: "items[0]"
  tags:
    reason: bad-member
