apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: ConfigMap
      internal.config.kubernetes.io/previousNames: eu-settings
      internal.config.kubernetes.io/previousNamespaces: default
    name: a-eu-settings
- apiVersion: e.io/v1
  kind: AccessControlLi
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: "AccessControlList,UnlistHidden"
      internal.config.kubernetes.io/previousNames: "eu-readers,eu-readers"
      internal.config.kubernetes.io/previousNamespaces: "default,default"
    name: a-eu-readers
  spec:
    topic: orders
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
- message: "recovered AccessControlList a-eu-readers, which kustomize had dropped"
  severity: info
  resourceRef:
    apiVersion: e.io/v1
    kind: AccessControlList
    name: a-eu-readers
  tags:
    reason: recovered
