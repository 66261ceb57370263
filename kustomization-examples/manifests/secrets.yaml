apiVersion: v1
kind: SecretList
items:
- metadata: {name: login}
- metadata: {name: token}
