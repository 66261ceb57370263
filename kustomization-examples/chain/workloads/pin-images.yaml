apiVersion: example.com/v1
kind: PinImages
metadata:
  name: pin-images
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: ./pin-images.sh
