{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: [
  {apiVersion: v1, kind: Pod, metadata: {name: a}} # about a
  ,
  {apiVersion: v1, kind: Pod, metadata: {name: b}},
  {apiVersion: v1, kind: Pod, metadata: {name: c}}
]}
