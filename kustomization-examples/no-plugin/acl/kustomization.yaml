resources:
- acl.yaml
transformers:
- |-
  apiVersion: builtin
  kind: ValueAddTransformer
  metadata: {name: restore-kind}
  value: AccessControlList
  targets:
  - {selector: {kind: AccessControlListX}, fieldPath: kind}
