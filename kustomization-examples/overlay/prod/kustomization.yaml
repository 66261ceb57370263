apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
namespace: shop
namePrefix: prod-
labels:
- pairs:
    team: orders
patches:
- target:
    kind: AccessControlList
  patch: |
    - op: replace
      path: /spec/topic
      value: prod-orders
transformers:
- ../unlist
