# What users applied next. None of it is Ready.
# A condition that does not parse.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: broken, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: broken-edit}}
    conditions: [{name: typo, expression: "object.("}]
---
# The same.
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {name: broken-mutator, namespace: games-policy}
spec:
  check: defaults
  params: {labels: {edited: "yes"}}
  order: 2
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: mutated}}
    conditions: [{name: typo, expression: "object.("}]
---
# The plugin refuses a negative max.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: refused, namespace: games-policy}
spec:
  backend: {address: "${SILENT}", tls: {mode: Plaintext}}
  check: keys
  params: {max: -1}
  failurePolicy: Fail
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: refused-edit}}
---
# It lacks a grant, and never had an accepted spec.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: not-granted, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: secret}}
---
# It claims the label value of an older Tenant.
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: a-latecomer}
spec:
  registrationNamespaces: [latecomer-policy]
  scope: {labelValues: [games]}
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata: {name: expired, namespace: games-policy}
spec:
  validators: [exempted]
  match: {names: ["*"]}
  reason: It is over.
  expiresAt: "2020-01-01T00:00:00Z"
