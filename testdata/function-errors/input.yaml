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
