apiVersion: kafka.example.com/v1
kind: AccessControlList
metadata:
  labels:
    team: orders
  name: prod-readers
  namespace: shop
spec:
  operation: Read
  topic: prod-orders
