apiVersion: kafka.example.com/v1
kind: AccessControlList
metadata:
  name: readers
spec:
  operation: Read
  topic: orders
---
apiVersion: v1
kind: Pod
metadata:
  name: jobs
spec:
  containers:
  - image: jobs:1.4.2
    name: jobs
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - image: web:1.4.2
    name: web
