apiVersion: rbac.authorization.k8s.io/v1
kind: RoleList
items:
- metadata:
    name: reader
- metadata:
    name: writer
