# An Exemption is Ready while it relaxes at least one validator of its own namespace. It leaves
# the entries as they are.
#
# show: statuses entries
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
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
kind: Exemption
metadata: {namespace: games, name: active}
spec: {validators: [names], match: {names: [legacy-*]}, reason: a migration, expiresAt: "2999-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata: {namespace: games, name: partly}
spec: {validators: [games/names, missing], match: {names: [legacy-*]}, reason: a migration, expiresAt: "2999-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata: {namespace: games, name: expired}
spec: {validators: [names], match: {names: [legacy-*]}, reason: a migration, expiresAt: "2020-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata: {namespace: games, name: no-validator}
spec: {validators: [missing], match: {names: [legacy-*]}, reason: a migration, expiresAt: "2999-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata: {namespace: games, name: invalid}
spec: {validators: [names], match: {objectSelector: {matchExpressions: [{key: tier, operator: Near}]}}, reason: a migration, expiresAt: "2999-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata: {namespace: stray, name: no-tenant}
spec: {validators: [names], match: {names: [legacy-*]}, reason: a migration, expiresAt: "2999-01-01T00:00:00Z"}
