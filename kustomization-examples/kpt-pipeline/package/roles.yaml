apiVersion: rbac.authorization.k8s.io/v1
kind: RoleList
metadata:
  name: roles
items:
# For the dashboards.
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    name: reader
    namespace: staging
  rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
# For the deploy job.
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    name: writer
    namespace: staging
  rules:
  - {apiGroups: [apps], resources: [deployments], verbs: [update]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deploy
  namespace: staging
