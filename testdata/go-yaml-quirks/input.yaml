apiVersion: v1
kind: ConfigMapList
items:
- metadata: {name: a}
  # a comment
	# and one that is indented with a tab
  data: {a: "it\'s", b:, c:}
