# Teams with the same rules share a group, which takes the longer timeout and all of their label
# values. A team with other rules has its own group, and one with no validators has none.
#
# show: entries
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: ads}
spec:
  registrationNamespaces: [ads]
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: ads, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  scope: {labelValues: [games, arcade]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  timeout: 2500ms
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: idle}
spec:
  registrationNamespaces: [idle]
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: shop}
spec:
  registrationNamespaces: [shop]
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: shop, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE, UPDATE, DELETE]}]}
