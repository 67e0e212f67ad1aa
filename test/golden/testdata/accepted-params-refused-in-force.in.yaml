# Parameters that were accepted stay in force when the backend turns out to refuse them, as after
# its upgrade. The rest of an edit still applies, since it may be the switch to Warn.
#
# show: statuses entries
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
  params: {pattern: "["}
  failurePolicy: Fail
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
status:
  observedGeneration: 1
  acceptedSpec: {check: naming, params: {pattern: "["}, mode: Enforce, failurePolicy: Fail,
    match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}}
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: "the spec is valid and within the tenant's grants", observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}
--- # Then the mode is changed, and the parameters are not.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {pattern: "["}
  failurePolicy: Fail
  mode: Warn
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
