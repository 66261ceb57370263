apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: e.io/v1
  kind: AccessControlList
  metadata:
    annotations:
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: AccessControlList,AccessControlList,AccessControlList
      internal.config.kubernetes.io/previousNames: acl,a-acl,a-acl
      internal.config.kubernetes.io/previousNamespaces: default,default,default
      kustomize.config.k8s.io/id: |
        group: e.io
        kind: AccessControlList
        name: a-acl
        namespace: shop
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    labels:
      team: a
    name: a-acl
    namespace: shop
  spec:
    size: 2
    word: "yes"
- apiVersion: v1
  data:
    owner: DenyList
  kind: ConfigMap
  metadata:
    annotations:
      internal.config.kubernetes.io/generatorBehavior: unspecified
      internal.config.kubernetes.io/needsHashSuffix: enabled
      internal.config.kubernetes.io/prefixes: a-
      internal.config.kubernetes.io/previousKinds: ConfigMap,ConfigMap
      internal.config.kubernetes.io/previousNames: settings,a-settings
      internal.config.kubernetes.io/previousNamespaces: default,default
      kustomize.config.k8s.io/id: |
        kind: ConfigMap
        name: a-settings
        namespace: shop
        version: v1
      config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/annotations-migration-resource-id: '1'
      internal.config.kubernetes.io/id: '2'
      config.k8s.io/id: '2'
    labels:
      team: a
    name: a-settings
    namespace: shop
- apiVersion: e.io/v1
  items: []
  kind: DenyList
  metadata:
    annotations:
      internal.config.kubernetes.io/previousKinds: DenyList,DenyList
      internal.config.kubernetes.io/previousNames: deny,deny
      internal.config.kubernetes.io/previousNamespaces: default,default
      kustomize.config.k8s.io/id: |
        group: e.io
        kind: DenyList
        name: deny
        namespace: shop
        version: v1
      config.kubernetes.io/index: '2'
      internal.config.kubernetes.io/index: '2'
      internal.config.kubernetes.io/annotations-migration-resource-id: '2'
      internal.config.kubernetes.io/id: '3'
      config.k8s.io/id: '3'
    labels:
      team: a
    name: deny
    namespace: shop
  spec:
    owner: DenyList
    parentRef:
      kind: AccessControlList
    size: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      internal.config.kubernetes.io/previousKinds: Deployment
      internal.config.kubernetes.io/previousNames: web
      internal.config.kubernetes.io/previousNamespaces: default
      kustomize.config.k8s.io/id: |
        group: apps
        kind: Deployment
        name: web
        namespace: shop
        version: v1
      config.kubernetes.io/index: '3'
      internal.config.kubernetes.io/index: '3'
      internal.config.kubernetes.io/annotations-migration-resource-id: '3'
      internal.config.kubernetes.io/id: '4'
      config.k8s.io/id: '4'
    labels:
      team: a
    name: web
    namespace: shop
  spec:
    paused: true
    replicas: 2
functionConfig:
  apiVersion: unlist.krm/v1
  kind: UnlistCapture
  metadata:
    annotations:
      config.kubernetes.io/function: |
        exec:
          path: UNLIST
      config.kubernetes.io/local-config: 'true'
    name: unlist-capture

