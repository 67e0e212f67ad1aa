kind: Tenant
metadata:
  name: games
status:
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: 'the scope, grants and limits are in force', observedGeneration: 1}
    - {type: Conflicted, status: "False", reason: NoConflict, message: no older Tenant holds any part of its claim, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: 'the scope, grants and limits are in force', observedGeneration: 1}
  observedGeneration: 1
  validators: 6
---
kind: Validator
metadata:
  name: never-sent
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: the spec is valid and within the tenant's grants, observedGeneration: 1}
    - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, message: all that the backend refers to exists, observedGeneration: 1}
    - {type: Programmed, status: "True", reason: Programmed, message: the webhook entries route its requests to the gateway, observedGeneration: 1}
    - {type: Available, status: "True", reason: Answering, message: the backend answers, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: the spec is in force, observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  acceptedSpec: SAME_AS_SPEC
  observedGeneration: 1
  warnings:
    - 'spec.match.rules: events never reaches a validator, so that the cluster can always recover'
    - 'spec.match.rules: pods/eviction never reaches a team''s validator, so that the platform can always move pods'
    - 'spec.match.rules: namespaces are cluster-scoped, and never reach a team''s validator'
    - 'spec.match.rules: leases.coordination.k8s.io never reaches a validator, so that the cluster can always recover'
---
kind: Validator
metadata:
  name: not-served
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: the spec is valid and within the tenant's grants, observedGeneration: 1}
    - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, message: all that the backend refers to exists, observedGeneration: 1}
    - {type: Programmed, status: "True", reason: Programmed, message: the webhook entries route its requests to the gateway, observedGeneration: 1}
    - {type: Available, status: "True", reason: Answering, message: the backend answers, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: the spec is in force, observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  acceptedSpec: SAME_AS_SPEC
  observedGeneration: 1
  warnings:
    - 'spec.match.rules[0]: the API server serves no resource "deployments" in the groups [""], but does in another; check apiGroups'
    - 'spec.match.rules[1]: the API server serves no resource "configmap" in the groups [""]; use the plural name from ''kubectl api-resources'', or install its CRD'
    - 'spec.match.rules[2]: the API server serves "pods" in the versions ["v1"], and in none of ["v2"]; check apiVersions'
---
kind: Validator
metadata:
  name: no-namespace
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: the spec is valid and within the tenant's grants, observedGeneration: 1}
    - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, message: all that the backend refers to exists, observedGeneration: 1}
    - {type: Programmed, status: "True", reason: Programmed, message: the webhook entries route its requests to the gateway, observedGeneration: 1}
    - {type: Available, status: "True", reason: Answering, message: the backend answers, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: the spec is in force, observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  acceptedSpec: SAME_AS_SPEC
  observedGeneration: 1
  warnings:
    - spec.match.namespaceSelector picks no namespace of the tenant's scope
---
kind: Validator
metadata:
  name: debug-containers
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: the spec is valid and within the tenant's grants, observedGeneration: 1}
    - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, message: all that the backend refers to exists, observedGeneration: 1}
    - {type: Programmed, status: "True", reason: Programmed, message: the webhook entries route its requests to the gateway, observedGeneration: 1}
    - {type: Available, status: "True", reason: Answering, message: the backend answers, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: the spec is in force, observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  acceptedSpec: SAME_AS_SPEC
  observedGeneration: 1
  warnings:
    - the check reads containers, but the rules match pods without pods/ephemeralcontainers, so 'kubectl debug' can add one unchecked; set match.workloads, or add the subresource with the operation UPDATE
---
kind: Validator
metadata:
  name: idle-rollout
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: the spec is valid and within the tenant's grants, observedGeneration: 1}
    - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, message: all that the backend refers to exists, observedGeneration: 1}
    - {type: Programmed, status: "True", reason: Programmed, message: the webhook entries route its requests to the gateway, observedGeneration: 1}
    - {type: Available, status: "True", reason: Answering, message: the backend answers, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: the spec is in force, observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  acceptedSpec: SAME_AS_SPEC
  observedGeneration: 1
  warnings:
    - spec.rollout has no effect in mode Warn
---
kind: Validator
metadata:
  name: slow
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: the spec is valid and within the tenant's grants, observedGeneration: 1}
    - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, message: all that the backend refers to exists, observedGeneration: 1}
    - {type: Programmed, status: "True", reason: Programmed, message: the webhook entries route its requests to the gateway, observedGeneration: 1}
    - {type: Available, status: "True", reason: Answering, message: the backend answers, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: the spec is in force, observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  acceptedSpec: SAME_AS_SPEC
  observedGeneration: 1
--- # Then the Tenant's limit on time falls below a timeout that was accepted.
kind: Tenant
metadata:
  name: games
status:
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: 'the scope, grants and limits are in force', observedGeneration: 2}
    - {type: Conflicted, status: "False", reason: NoConflict, message: no older Tenant holds any part of its claim, observedGeneration: 2}
    - {type: Ready, status: "True", reason: Ready, message: 'the scope, grants and limits are in force', observedGeneration: 2}
  observedGeneration: 2
  validators: 6
---
kind: Validator
metadata:
  name: slow
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: the spec is valid and within the tenant's grants, observedGeneration: 1}
    - {type: ResolvedRefs, status: "True", reason: ResolvedRefs, message: all that the backend refers to exists, observedGeneration: 1}
    - {type: Programmed, status: "True", reason: Programmed, message: the webhook entries route its requests to the gateway, observedGeneration: 1}
    - {type: Available, status: "True", reason: Answering, message: the backend answers, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: the spec is in force, observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  acceptedSpec: SAME_AS_SPEC
  observedGeneration: 1
  warnings:
    - 'spec.timeout: 3s is clamped to 2s, the Tenant''s limits.timeout'
