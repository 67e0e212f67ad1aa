# A rollout moves one step at a time, and starts that step's clock then, however long the gateway
# was away. A halt holds until the spec is edited. At 0% nothing can block, so the rule is in the
# Ignore entry.
#
# show: statuses entries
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
metadata: {namespace: platform, name: at-zero}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  rollout: {steps: [{percent: 0}, {percent: 100}]}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: due}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  rollout: {haltAbovePercent: 20, steps: [{percent: 10, for: 1h}, {percent: 50, for: 1h}]}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
status:
  rollout: {revision: 39aeb4443cb8dbaf, step: 0, percent: 10, stepStartedAt: "2020-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: last-step-due}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  rollout: {haltAbovePercent: 20, steps: [{percent: 10, for: 1h}, {percent: 50, for: 1h}]}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
status:
  rollout: {revision: 39aeb4443cb8dbaf, step: 1, percent: 50, stepStartedAt: "2020-01-01T00:00:00Z"}
---
# This status belongs to other steps, so the rollout starts again.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: other-steps}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  rollout: {haltAbovePercent: 20, steps: [{percent: 10, for: 1h}, {percent: 50, for: 1h}]}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
status:
  rollout: {revision: aaaaaaaaaaaaaaaa, step: 1, percent: 50, stepStartedAt: "2020-01-01T00:00:00Z"}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: halted}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  rollout: {haltAbovePercent: 20, steps: [{percent: 10, for: 1h}, {percent: 50, for: 1h}]}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
status:
  rollout: {revision: 39aeb4443cb8dbaf, step: 0, percent: 10, stepStartedAt: "2020-01-01T00:00:00Z", halted: true, haltedGeneration: 1, message: halted at 10%}
--- # Then the halted one is edited.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: halted}
spec:
  check: naming
  params: {maxLength: 30}
  failurePolicy: Fail
  rollout: {haltAbovePercent: 20, steps: [{percent: 10, for: 1h}, {percent: 50, for: 1h}]}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
