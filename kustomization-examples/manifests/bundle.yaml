apiVersion: example.com/v1
kind: BundleList
metadata: {name: tools}
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: tools}}
