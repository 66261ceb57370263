apiVersion: v1
kind: List
items:
# Comments and quotes are kept.
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: flags}
  data: {enabled: "yes"}
- apiVersion: kafka.example.com/v1
  kind: AccessControlList
  metadata: {name: readers}
  spec: {topic: orders}
