# Licence header

--- # on the marker
# Source: chart/templates/list.yaml
# above the list
apiVersion: v1 # on the wrapper
kind: List
items:
    # above a
    - apiVersion: v1
      kind: Secret
      metadata: {name: a} # on a
      # below a

    # above b
    - {apiVersion: v1, kind: Secret, metadata: {name: b}} # on b
    -   # after the dash of c
        apiVersion: v1
        kind: Secret
        metadata: {name: c}
# at the end
...
---
# Source: chart/templates/empty.yaml
apiVersion: v1
kind: List
items: []
---
# only a comment
---
not: a Kubernetes object
