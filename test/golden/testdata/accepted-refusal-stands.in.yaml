# What the backend refused stays refused while it is silent, even for a gateway that never heard
# the refusal. Otherwise a restart during its outage would put a known typo in force.
#
# show: statuses entries
# plugin: up
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  allow: {plaintext: true, addresses: ["127.0.0.1:*"]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: edited}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: typo}
spec:
  check: naming
  params: {pattern: "["}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
--- # Then an edit is refused too.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: edited}
spec:
  check: naming
  params: {pattern: "["}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE]}]}
--- # Then the backend goes away, and the gateway restarts.
# plugin: down
# gateway: restart
--- # Then an edit ends the refusal, since nobody can be asked about it.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: typo}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
