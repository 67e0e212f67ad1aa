# A guarded resource is routed when a rule names it and the Tenant has the grant. Usher's own
# roles, CRDs and plugin certificates are still left out.
#
# show: entries
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: platform}
spec:
  registrationNamespaces: [platform]
  scope: {cluster: true}
  allow: {failClosed: true, secrets: true, resources: [clusterroles]}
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
      - {apiGroups: [""], apiVersions: ["*"], resources: [secrets], operations: [CREATE]}
      - {apiGroups: [rbac.authorization.k8s.io], apiVersions: ["*"], resources: [clusterroles], operations: [CREATE], scope: Cluster}
      - {apiGroups: [apiextensions.k8s.io], apiVersions: ["*"], resources: [customresourcedefinitions], operations: [CREATE], scope: Cluster}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  allow: {resources: [networkpolicies.networking.k8s.io]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [networking.k8s.io], apiVersions: ["*"], resources: [networkpolicies, "*"], operations: [CREATE]}]}
