apiVersion: kafka.example.com/v1
kind: AccessControlList
metadata:
  name: readers
  namespace: shop
spec:
  topic: orders
