# A spec that would take its Tenant past a limit is refused. What was accepted keeps its room, so
# an edit of an older object cannot push it out.
#
# show: statuses
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  limits: {validators: 2, rules: 2}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: a}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: b}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: c-no-room}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: d-slow}
spec:
  check: naming
  params: {maxLength: 20}
  timeout: 10s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {usher.dev/tenant: shop}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: shop}
spec:
  registrationNamespaces: [shop]
  limits: {rules: 1}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: shop, name: wide}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: ["", apps, batch], apiVersions: ["*"], resources: [pods, services, configmaps, endpoints], operations: [CREATE]}]}
--- # Then the oldest asks for another rule.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: a}
spec:
  check: naming
  params: {maxLength: 20}
  match:
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}
      - {apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}
