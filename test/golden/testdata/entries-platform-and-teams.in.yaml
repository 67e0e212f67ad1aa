# A team's group has the platform's namespaced rules as well as its own. The last group has the
# other namespaces and all cluster-scoped objects, and a namespace counts as its own.
#
# show: entries
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: platform}
spec:
  registrationNamespaces: [platform]
  scope: {cluster: true}
  allow: {failClosed: true}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match:
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}
      - {apiGroups: [""], apiVersions: ["*"], resources: [namespaces], operations: [CREATE]}
      - {apiGroups: [""], apiVersions: ["*"], resources: [persistentvolumes], operations: [CREATE], scope: Cluster}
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
  timeout: 3s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods, configmaps], operations: [CREATE, UPDATE]}]}
