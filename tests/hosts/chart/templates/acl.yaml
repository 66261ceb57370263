apiVersion: kafka.example.com/v1
kind: AccessControlList
metadata:
  name: readers
spec:
  topic: orders
