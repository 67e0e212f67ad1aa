# When a grant is withdrawn, the accepted spec is cut down to what the Tenant still permits: it
# loses rules, fails open, or stops. status.acceptedSpec stays whole, for when the grant returns.
#
# show: statuses entries
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  allow: {failClosed: true, secrets: true, mutation: true}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: mixed}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps, secrets], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: secrets}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [secrets], operations: [UPDATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: games, name: tier}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
--- # Then the Tenant loses every grant.
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
--- # Then it may fail closed again.
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  allow: {failClosed: true}
