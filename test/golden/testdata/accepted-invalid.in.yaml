# A spec that cannot work is Invalid, with each fault's field. A broken edit leaves the last
# accepted spec in force, entries included. A namespace that no Tenant lists gives NoTenant.
#
# show: statuses entries
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: faults}
spec:
  check: naming
  params: {maxLength: 20}
  rollout: {steps: [{percent: 50}, {percent: 10}]}
  match:
    workloads: true
    conditions: [{name: typo, expression: 'objekt.spec'}]
    fields: [{path: 'spec[', when: Present}]
    objectSelector: {matchExpressions: [{key: tier, operator: Near}]}
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: stray, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
--- # Then an edit breaks the one in force.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match:
    workloads: true
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE]}
--- # Then another edit mends it.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE]}]}
