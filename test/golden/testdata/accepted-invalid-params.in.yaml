# The backend is asked about a check and its parameters. What it refuses never goes into force,
# and the last accepted spec stays if there is one.
#
# show: statuses entries
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  allow: {mutation: true}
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
kind: Validator
metadata: {namespace: games, name: typo}
spec:
  check: naming
  params: {pattern: "["}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: unknown}
spec:
  check: nameing
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: games, name: tier}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  order: 3
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
--- # Then edits bring bad parameters.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {pattern: "["}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: games, name: tier}
spec:
  check: defaults
  params: {lables: {}}
  order: 4
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
--- # Then a new gateway reads all that from the statuses.
# gateway: restart
# Its status shows that the new gateway leads.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: witness}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
