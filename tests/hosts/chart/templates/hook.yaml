apiVersion: v1
kind: SecretList
metadata:
  annotations:
    helm.sh/hook: pre-install
items:
- apiVersion: v1
  kind: Secret
  metadata:
    name: token
