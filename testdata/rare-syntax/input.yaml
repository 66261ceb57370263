apiVersion: v1
kind: PodList
metadata: {annotations: {helm.sh/hook: test}}
x-shared: [&key name, &empty , &tagged !local , &complex {? [a] : b}]
items:
- ? metadata
  ? kind
  a: 1
- {metadata, kind}
- {metadata: , kind: }
- metadata: !!null
  kind: ''
- ? metadata
  : ? annotations
- metadata: {}
- {}
- {*key : *empty, tight: {*key :1}, !!merge <<: *complex}
- <<: *complex
  pair: [<<: *complex]
  tagged: [*tagged, *empty]
