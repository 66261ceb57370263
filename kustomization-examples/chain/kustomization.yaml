apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# No other function runs here: kustomize would drop the AccessControlList after it.
resources:
- workloads
- acl.yaml
transformers:
- unlist.yaml
