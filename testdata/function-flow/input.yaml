{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: [
  {apiVersion: v1, kind: List, items: []},
  {apiVersion: v1, kind: PodList, items: [{metadata: {name: a}}, # about a
    metadata: {name: b}]},
  {apiVersion: v1, kind: Pod, metadata: {name: c}},
]}
