# An edit of the parameters goes into force on trial while the backend cannot be asked, and
# status.acceptedSpec keeps the spec before it. A new validator has nothing to go back to, and is
# accepted.
#
# show: statuses entries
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
metadata: {namespace: games, name: bad-edit}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: good-edit}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
--- # Then both are edited.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: bad-edit}
spec:
  check: naming
  params: {pattern: "["}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: good-edit}
spec:
  check: naming
  params: {maxLength: 30}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE]}]}
--- # Then a new gateway goes on with the trials.
# gateway: restart
# Its status shows that the new gateway leads.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: witness}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
--- # Then the backend comes up, and refuses one of the edits.
# plugin: up
