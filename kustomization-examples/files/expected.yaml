apiVersion: example.com/v1
items:
- cidr: 192.0.2.0/24
kind: AllowList
metadata:
  name: office
---
apiVersion: v1
kind: Pod
metadata:
  name: jobs
spec:
  containers:
  - image: jobs:latest
    name: jobs
---
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - image: web:latest
    name: web
