%YAML 1.1
%TAG !e! tag:example.com,2000:
---
apiVersion: v1
kind: PodList
items:
- {metadata: {name: a}, x: !e!thing 1}
- {metadata: {name: b}, x: !e!thing 2}
