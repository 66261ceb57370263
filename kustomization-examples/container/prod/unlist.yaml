apiVersion: unlist.krm/v1
kind: Unlist
metadata:
  name: unlist
  annotations:
    config.kubernetes.io/function: |
      container:
        image: unlist:local
        mounts:
        - {type: bind, src: ., dst: /src}
---
# Gives recovered resources their true kind back. It fails with "nothing selected"
# if unlist did not run: add --enable-exec.
apiVersion: builtin
kind: ReplacementTransformer
metadata:
  name: unlist-restore-kinds
replacements:
- source: {kind: UnlistReceipt, name: unlist-did-not-run--add--enable-exec, fieldPath: lastLetter}
  targets:
  - select: {kind: UnlistHidden}
    fieldPaths: [kind]
    # An index past the end appends, so "AccessControlLi" and "t" are joined with an "s".
    options: {delimiter: s, index: 99}
---
# Removes the receipt that the step above reads.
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
