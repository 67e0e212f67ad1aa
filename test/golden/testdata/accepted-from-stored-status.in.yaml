# A gateway starts from what the statuses record, with the backend silent. A condition keeps its
# transition time while its status stays.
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
# A refusal stands.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: refused}
spec:
  check: naming
  params: {pattern: "["}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
status:
  observedGeneration: 1
  conditions:
    - {type: Accepted, status: "False", reason: InvalidParams, message: "spec.params: the pattern is bad", observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}
---
# So does the refusal of an edit, with the spec before it in force.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: refused-edit}
spec:
  check: naming
  params: {pattern: "["}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
status:
  observedGeneration: 1
  acceptedSpec: {check: naming, params: {maxLength: 20}, backend: {address: PLUGIN_ADDRESS, protocol: GRPC, tls: {mode: Plaintext}},
    mode: Enforce, failurePolicy: Ignore,
    match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}}
  conditions:
    - {type: Accepted, status: "False", reason: InvalidParams, message: "spec.params: the pattern is bad; the last accepted spec (status.acceptedSpec) stays in force", observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}
---
# A trial goes on.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: on-trial}
spec:
  check: naming
  params: {maxLength: 30}
  backend: {address: PLUGIN_ADDRESS, tls: {mode: Plaintext}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE]}]}
status:
  observedGeneration: 1
  acceptedSpec: {check: naming, params: {maxLength: 20}, backend: {address: PLUGIN_ADDRESS, protocol: GRPC, tls: {mode: Plaintext}},
    mode: Enforce, failurePolicy: Ignore,
    match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}}
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: "the spec is in force, but its backend could not be asked about the parameters; if it refuses them, status.acceptedSpec returns", observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}
---
# Degraded stays until calls succeed, or the spec changes.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: degraded}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
status:
  observedGeneration: 1
  acceptedSpec: {check: naming, params: {maxLength: 20}, mode: Enforce, failurePolicy: Ignore,
    match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}}
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: "the spec is valid and within the tenant's grants", observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}
    - {type: Degraded, status: "True", reason: Timeout, message: "9 of the last 10 calls failed on replica usher-old as of 2020-01-01T00:00:00Z; the latest: no answer", observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}
--- # Then the degraded one is edited.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: degraded}
spec:
  check: naming
  params: {maxLength: 20}
  timeout: 2s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
