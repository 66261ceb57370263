apiVersion: kafka.example.com/v1
# The kustomization beside this file takes the X off.
kind: AccessControlListX
metadata:
  name: readers
spec:
  topic: orders
