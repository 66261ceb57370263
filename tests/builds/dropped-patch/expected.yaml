apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  data:
    a: b
  kind: ConfigMap
  metadata:
    annotations:
      config.kubernetes.io/path: configmap_map.yaml
      internal.config.kubernetes.io/path: configmap_map.yaml
      kustomize.config.k8s.io/id: |
        kind: ConfigMap
        name: map
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: map
- apiVersion: e.io/v1
  kind: DenyLi
  metadata:
    annotations:
      internal.config.kubernetes.io/previousKinds: "DenyList,UnlistHidden"
      internal.config.kubernetes.io/previousNames: "deny,deny"
      internal.config.kubernetes.io/previousNamespaces: ","
    name: deny
  spec:
    size: 2
- {
    "apiVersion": "unlist.krm/v1",
    "kind": "UnlistReceipt",
    "metadata": {
      "name": "unlist-did-not-run--add--enable-exec",
      "annotations": {"config.kubernetes.io/local-config": "true"}
    },
    "lastLetter": "t"
  }
functionConfig:
  apiVersion: unlist.krm/v1
  kind: Unlist
  metadata:
    annotations:
      config.kubernetes.io/function: |
        exec:
          path: unlist
      config.kubernetes.io/local-config: 'true'
    name: unlist
results:
- message: "recovered and applied the patch for DenyList deny, which kustomize had dropped"
  severity: info
  resourceRef:
    apiVersion: e.io/v1
    kind: DenyList
    name: deny
  tags:
    reason: recovered
