apiVersion: kafka.example.com/v1
kind: AccessControlList
metadata:
  name: readers
  namespace: shop
spec:
  topic: orders
---
apiVersion: kafka.example.com/v1
kind: Topic
metadata:
  name: orders
  namespace: shop
