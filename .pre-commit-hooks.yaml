# Both check the whole repository, because the result for a file depends on the kustomizations that list it.
- id: unlist-check
  name: unlist --check
  description: Reports the Kubernetes lists and resources that kustomize, kubectl, Flux, Argo CD or Helm would drop, reject or change
  language: rust
  entry: unlist --check .
  files: '(\.(ya?ml|json)|(^|/)Kustomization)$'
  pass_filenames: false
- id: unlist-check-system
  name: unlist --check
  description: Like unlist-check, but runs the unlist on PATH
  language: system
  entry: unlist --check .
  files: '(\.(ya?ml|json)|(^|/)Kustomization)$'
  pass_filenames: false
