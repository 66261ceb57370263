apiVersion: v1
type: postrenderer/v1
name: unlist
version: 0.5.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: unlist
