---
# Source: shop/templates/r.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: eu-settings
---
# Source: shop/templates/r.yaml
apiVersion: e.io/v1
kind: AccessControlList
metadata:
  name: eu-readers
spec:
  topic: orders
