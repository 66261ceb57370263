apiVersion: v1
kind: List
items:
{{- range list "one" "two" }}
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: {{ . }}
  data:
    enabled: "yes"
{{- end }}
