apiVersion: v1
kind: List
items:
- {apiVersion: example.com/v1, kind: AccessControlList, metadata: {name: a}, spec: {}}
---
{apiVersion: example.com/v1, kind: DenyList, metadata: {name: b}, items: []}
---
{apiVersion: example.com/v1, kind: AllowList, metadata: {name: c}, items: [192.0.2.0/24]}
---
{apiVersion: example.com/v1, kind: BundleList, metadata: {name: d}, items: [{kind: Pod, metadata: {name: e}}]}
