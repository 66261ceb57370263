---
# Source: chart/templates/list.yaml
# Licence header

# on the marker
# above the list
# on the wrapper
# above a
apiVersion: v1
kind: Secret
metadata: {name: a} # on a
# below a
---
# Source: chart/templates/list.yaml
# above b
{apiVersion: v1, kind: Secret, metadata: {name: b}} # on b
---
# Source: chart/templates/list.yaml
# after the dash of c
apiVersion: v1
kind: Secret
metadata: {name: c}
# at the end
---
# only a comment
---
not: a Kubernetes object
