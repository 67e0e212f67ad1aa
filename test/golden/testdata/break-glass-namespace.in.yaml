# A namespace under break-glass leaves its group for one that has every rule and only an Ignore
# entry. An exempt namespace needs none, and an expired BreakGlass does nothing.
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
metadata: {namespace: platform, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  allow: {failClosed: true}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: checkout}
spec: {target: {namespace: checkout}, reason: an outage, requestedBy: alice, expiresAt: "2999-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: exempt}
spec: {target: {namespace: kube-system}, reason: an outage, expiresAt: "2999-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: expired}
spec: {target: {all: true}, reason: an outage, expiresAt: "2020-01-01T00:00:00Z"}
