apiVersion: config.kubernetes.io/v1alpha1
kind: ResourceList
