apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  spelling: ["yes", 'n', 0755, 1.10, 8301, "8301", ~]
  indented: |2
      deep
    shallow
  outdented: "first
second"
---
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: b}
  data:
    marker: "stays indented, because
  --- would end the document"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: c}
data:
  last: |
    no final newline