apiVersion: unlist.krm/v1
kind: Unlist
metadata:
  name: unlist
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: unlist
---
# Restores the kinds that unlist has shortened so that kustomize does not drop the resources.
# If this step fails with "nothing selected", unlist did not run: add --enable-exec.
apiVersion: builtin
kind: ReplacementTransformer
metadata:
  name: unlist-restore-kinds
replacements:
- source: {kind: UnlistReceipt, name: unlist-did-not-run--add--enable-exec, fieldPath: lastLetter}
  targets:
  - select: {kind: UnlistHidden}
    fieldPaths: [kind]
    # An index past the end appends: "AccessControlLi" + "s" + "t" is "AccessControlList".
    options: {delimiter: s, index: 99}
---
# Deletes the UnlistReceipt, a temporary resource that unlist adds for the previous step.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: unlist-remove-receipt
patch: |
  $patch: delete
  apiVersion: unlist.krm/v1
  kind: UnlistReceipt
  metadata:
    name: unlist-did-not-run--add--enable-exec
