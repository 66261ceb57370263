apiVersion: kafka.example.com/v1
kind: Topic
metadata:
  name: orders
---
# kustomize up to 5.4.3 drops this one.
apiVersion: kafka.example.com/v1
kind: AccessControlList
metadata:
  name: readers
spec:
  topic: orders
