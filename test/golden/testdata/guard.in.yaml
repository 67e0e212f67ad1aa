# The guard has two tables: the label values that are not their Tenant's name, and the
# registration namespaces. A cluster-wide Tenant has no label value. Here the guard is asked for
# on a label that is not Usher's own.
#
# show: guard
# flags: --tenant-label=example.com/team --label-guard=true
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games-policy, arcade-policy]
  scope: {labelValues: [games, arcade]}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: platform}
spec:
  registrationNamespaces: [platform]
  scope: {cluster: true}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: shop}
spec:
  registrationNamespaces: [shop]
