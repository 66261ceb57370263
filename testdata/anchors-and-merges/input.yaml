apiVersion: v1
kind: ConfigMapList
metadata:
  annotations: {helm.sh/hook: pre-install}
x-shared:
  script: &script |+
    echo hi

  labels: &labels
    app: "on"
    note: a, b
items:
  - &base
    metadata:
      name: a
      labels: *labels
    data:
      script: *script

          # deeper than the script
      own: &own 0755
      again: *own
  - <<: *base
    metadata: {name: b, labels: *labels}
  - metadata:
      name: c
      labels:
        # Readers disagree on whether this or the merge wins, so both stay.
        app: "off"
        <<: *labels
