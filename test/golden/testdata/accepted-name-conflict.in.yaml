# A tenant's validators and mutators share one set of names across its registration namespaces.
# The older object keeps the name.
#
# show: statuses
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games, arcade]
  allow: {mutation: true}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
--- # Then two younger objects take the same name.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: arcade, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: games, name: names}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
