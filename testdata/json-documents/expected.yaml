---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "x": "\ud83d\ude00"}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"}}
