{"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "a"}, "x": "\ud83d\ude00"}]}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"}}
