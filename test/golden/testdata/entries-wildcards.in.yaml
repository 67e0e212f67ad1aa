# Conditions keep from a wildcard what the cluster needs to recover, and the guarded resources. A
# team's wildcard also leaves out what only the platform may see.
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
metadata: {namespace: platform, name: everything}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match: {rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: everything}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: ["*"]}]}
