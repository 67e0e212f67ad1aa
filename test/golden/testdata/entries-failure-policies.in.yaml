# Only a validator that enforces and fails closed goes into the Fail entry. The Ignore entry takes
# the rest, less what Fail has. Mode Audit adds no time, and selectors narrow nothing.
#
# show: entries
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: platform}
spec:
  registrationNamespaces: [platform]
  scope: {cluster: true}
  allow: {failClosed: true}
  limits: {timeout: 20s}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: closed}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match:
    objectSelector: {matchLabels: {tier: gold}}
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: open}
spec:
  check: naming
  params: {maxLength: 20}
  timeout: 4s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE, UPDATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: warns}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  mode: Warn
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: audits}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  mode: Audit
  timeout: 20s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE]}]}
