# Break-glass moves the rules of what it relaxes from the Fail entry to the Ignore entry.
#
# show: entries statuses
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
metadata: {namespace: platform, name: pods}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: settings}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: one}
spec: {target: {validator: platform/pods}, reason: an outage, expiresAt: "2999-01-01T00:00:00Z"}
--- # Then it expires, and the whole tenant is relaxed.
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: one}
spec: {target: {validator: platform/pods}, reason: an outage, expiresAt: "2020-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: tenant}
spec: {target: {tenant: platform}, reason: an outage, expiresAt: "2999-01-01T00:00:00Z"}
--- # Then that expires, and everything is relaxed.
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: tenant}
spec: {target: {tenant: platform}, reason: an outage, expiresAt: "2020-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: everything}
spec: {target: {all: true}, reason: an outage, expiresAt: "2999-01-01T00:00:00Z"}
