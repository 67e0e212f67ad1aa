# The older Tenant keeps a label value or a registration namespace, whatever the names. The
# younger keeps the rest of its claim. A Tenant is warned of an empty scope and of a registration
# namespace that does not exist.
#
# show: statuses entries guard
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {usher.dev/tenant: shop}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: shop}
spec:
  registrationNamespaces: [shop, shared]
  scope: {labelValues: [shop, outlet]}
--- # Then two younger Tenants claim parts of it.
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games, shared]
  scope: {labelValues: [games, arcade, outlet]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: outlet}
spec:
  registrationNamespaces: [outlet]
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: outlet, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
