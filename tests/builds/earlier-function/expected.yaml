apiVersion: config.kubernetes.io/v1
kind: ResourceList
items:
- apiVersion: e.io/v1
  kind: Cat
  metadata:
    annotations:
      config.kubernetes.io/function: 'exec: {path: cat}'
      config.kubernetes.io/local-config: "true"
      config.kubernetes.io/path: cat_cat.yaml
      internal.config.kubernetes.io/path: cat_cat.yaml
      kustomize.config.k8s.io/id: |
        group: e.io
        kind: Cat
        name: cat
        version: v1
      config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/index: '0'
      internal.config.kubernetes.io/annotations-migration-resource-id: '0'
      internal.config.kubernetes.io/id: '1'
      config.k8s.io/id: '1'
    name: cat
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
- message: "DenyList deny cannot be recovered by unlist: the step Cat cat in cat.yaml runs while the resource is missing from the build, and unlist cannot rerun that step. Fix: separate the function Cat cat in cat.yaml from the list-like resources (those whose kind ends in List). If the function edits only other resources, move the function and those resources to a separate base. If the function has to edit a list-like resource, the function cannot do so within the build. Run the function after the build: 1. Remove the function from `transformers`. 2. With `set -o pipefail`, build with `kustomize build … | kpt fn eval - --exec FUNCTION --output unwrap`. Add `--fn-config FILE` for the function's config, and use `--image` instead of `--exec` for a container"
  severity: error
  resourceRef:
    apiVersion: e.io/v1
    kind: DenyList
    name: deny
  tags:
    reason: cannot-recover
