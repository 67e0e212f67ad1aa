# Mutators run one after another, so an entry's timeout is their sum plus 2 s. A team's sum is cut
# to its limits.timeout, mode Audit adds nothing, and no entry gets more than 30 s.
#
# show: entries statuses
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: platform}
spec:
  registrationNamespaces: [platform]
  scope: {cluster: true}
  allow: {mutation: true, failClosed: true}
  limits: {timeout: 29s}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: platform, name: first}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  failurePolicy: Fail
  timeout: 2s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: platform, name: second}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  order: 5
  timeout: 1500ms
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: platform, name: watches}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  mode: Audit
  timeout: 9s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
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
kind: Mutator
metadata: {namespace: games, name: first}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  timeout: 2s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: games, name: second}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  timeout: 2s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
--- # Then one of the platform's takes longer.
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: platform, name: second}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  order: 5
  timeout: 24s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
