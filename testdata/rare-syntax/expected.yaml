apiVersion: v1
? metadata
:
  annotations:
    helm.sh/hook: test
? kind
: Pod
a: 1
---
{apiVersion: v1, metadata: {annotations: {helm.sh/hook: test}}, kind: Pod}
---
{apiVersion: v1, metadata: {annotations: {helm.sh/hook: test}}, kind: Pod}
---
apiVersion: v1
metadata:
  annotations:
    helm.sh/hook: test
kind: Pod
---
apiVersion: v1
kind: Pod
? metadata
: ? annotations
  :
    helm.sh/hook: test
---
apiVersion: v1
kind: Pod
metadata: {annotations: {helm.sh/hook: test}}
---
{apiVersion: v1, kind: Pod, metadata: {annotations: {helm.sh/hook: test}}}
---
{apiVersion: v1, kind: Pod, name : null, tight: {name : 1}, ? [a]: b, metadata: {annotations: {helm.sh/hook: test}}}
---
apiVersion: v1
kind: Pod
? [a]
: b
pair: [<<: {? [a]: b}]
tagged: [!local , null]
metadata:
  annotations:
    helm.sh/hook: test
