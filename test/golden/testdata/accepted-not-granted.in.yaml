# A spec that asks for more than its Tenant grants is refused, and the message lists what is
# missing.
#
# show: statuses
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
metadata: {namespace: games, name: backend}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  failurePolicy: Fail
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: resources}
spec:
  check: naming
  params: {maxLength: 20}
  match:
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [secrets], operations: [CREATE]}
      - {apiGroups: [rbac.authorization.k8s.io], apiVersions: ["*"], resources: [roles], operations: [CREATE]}
      - {apiGroups: [""], apiVersions: ["*"], resources: [persistentvolumes], operations: [CREATE], scope: Cluster}
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {namespace: games, name: tier}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
