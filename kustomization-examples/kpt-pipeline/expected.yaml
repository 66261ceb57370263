apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: roles
pipeline:
  mutators:
  # The two sed commands stand in for any other functions.
  - exec: sed s/[s]taging/shop/
  - exec: unlist
    configMap:
      keep: DenyList
  - exec: sed s/[r]eader/viewer/
---
# For the dashboards.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: viewer
  namespace: shop
rules:
- {apiGroups: [""], resources: [pods], verbs: [get]}
---
# For the deploy job.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: writer
  namespace: shop
rules:
- {apiGroups: [apps], resources: [deployments], verbs: [update]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deploy
  namespace: shop
