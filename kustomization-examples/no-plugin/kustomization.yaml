namespace: shop
resources:
- acl
