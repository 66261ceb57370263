apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: Deployment
      internal.config.kubernetes.io/previousNames: web
      internal.config.kubernetes.io/previousNamespaces: default
      kustomize.config.k8s.io/id: |
        group: apps
        kind: Deployment
        name: a-web
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: a-web
  spec:
    replicas: 2
- apiVersion: e.io/v1
  kind: AccessControlLi
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: "AccessControlList,UnlistHidden"
      internal.config.kubernetes.io/previousNames: "readers,readers"
      internal.config.kubernetes.io/previousNamespaces: "default,default"
    name: a-readers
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
- message: "file:///remote.git is remote, and is not inspected. If it provides a resource whose kind ends in List, kustomize drops that resource silently. Fix: use kustomize 5.5 or later, or copy the remote files into the repository with `kustomize localize`. That command also copies local files, so check the copy for secrets before you commit it"
  severity: warning
  tags:
    reason: not-inspected
- message: "recovered AccessControlList a-readers, which kustomize had dropped"
  severity: info
  resourceRef:
    apiVersion: e.io/v1
    kind: AccessControlList
    name: a-readers
  tags:
    reason: recovered
