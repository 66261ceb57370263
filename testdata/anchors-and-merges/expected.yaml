&base
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    helm.sh/hook: pre-install
  name: a
  labels:
    app: "on"
    note: a, b
data:
  script: |+
    echo hi

  # deeper than the script
  own: &own 0755
  again: *own
---
apiVersion: v1
kind: ConfigMap
data:
  script: |+
    echo hi

  # deeper than the script
  own: 0755
  again: 0755
metadata: {annotations: {helm.sh/hook: pre-install}, name: b, labels: {app: "on", note: "a, b"}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    helm.sh/hook: pre-install
  name: c
  labels:
    # Readers disagree on whether this or the merge wins, so both stay.
    app: "off"
    note: a, b
    <<: {app: "on"}
