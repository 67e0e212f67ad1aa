exitCode: 0
output:
  apiVersion: usher.dev/v1alpha1
  breakGlasses:
  - expiresAt: "2200-01-01T00:00:00Z"
    name: incident
    reason: It blocks a fix.
    requestedBy: admin
    target:
      validator: games/relaxed
  kind: StatusReport
  tenants:
  - cluster: false
    message: any string
    name: a-latecomer
    ready: false
    reason: Conflict
    validators: 0
    warnings: any []interface {}
  - cluster: false
    contact: '#games'
    name: games
    ready: true
    validators: 14
  - cluster: true
    contact: platform@example.com
    name: platform
    ready: true
    validators: 4
  validators:
  - failurePolicy: Ignore
    kind: Validator
    mode: Warn
    name: advisory
    namespace: games-policy
    ready: true
    tenant: games
  - failurePolicy: Ignore
    kind: Validator
    message: any string
    mode: Enforce
    name: broken
    namespace: games-policy
    ready: false
    reason: Invalid
    tenant: games
  - failurePolicy: Ignore
    kind: Mutator
    message: any string
    mode: Enforce
    name: broken-mutator
    namespace: games-policy
    ready: false
    reason: Invalid
    tenant: games
  - degraded: true
    failurePolicy: Ignore
    kind: Validator
    message: any string
    mode: Enforce
    name: degraded
    namespace: games-policy
    ready: true
    reason: PluginError
    tenant: games
  - failurePolicy: Ignore
    kind: Validator
    mode: Enforce
    name: due
    namespace: games-policy
    ready: true
    rolloutPercent: 0
    tenant: games
  - failurePolicy: Ignore
    kind: Validator
    mode: Enforce
    name: exempted
    namespace: games-policy
    ready: true
    tenant: games
  - failurePolicy: Ignore
    kind: Validator
    mode: Enforce
    name: halted
    namespace: games-policy
    ready: true
    rolloutPercent: 0
    tenant: games
    warnings: any []interface {}
  - failurePolicy: Fail
    kind: Validator
    mode: Enforce
    name: keys
    namespace: games-policy
    ready: true
    tenant: games
  - failurePolicy: Ignore
    kind: Validator
    mode: Enforce
    name: lenient
    namespace: games-policy
    ready: true
    tenant: games
  - failurePolicy: Ignore
    kind: Validator
    message: any string
    mode: Enforce
    name: not-granted
    namespace: games-policy
    ready: false
    reason: NotGranted
    tenant: games
  - failurePolicy: Fail
    kind: Validator
    message: any string
    mode: Enforce
    name: on-trial
    namespace: games-policy
    ready: false
    reason: Unreachable
    tenant: games
  - failurePolicy: Fail
    kind: Validator
    message: any string
    mode: Enforce
    name: refused
    namespace: games-policy
    ready: false
    reason: InvalidParams
    tenant: games
  - failurePolicy: Ignore
    kind: Validator
    mode: Enforce
    name: relaxed
    namespace: games-policy
    ready: true
    tenant: games
  - failurePolicy: Ignore
    kind: Validator
    mode: Enforce
    name: rolling
    namespace: games-policy
    ready: true
    rolloutPercent: 50
    tenant: games
  - failurePolicy: Ignore
    kind: Mutator
    mode: Enforce
    name: stamp
    namespace: games-policy
    ready: true
    tenant: games
  - failurePolicy: Fail
    kind: Validator
    mode: Enforce
    name: images
    namespace: usher-system
    ready: true
    tenant: platform
  - failurePolicy: Ignore
    kind: Validator
    mode: Audit
    name: namespaces
    namespace: usher-system
    ready: true
    tenant: platform
  - failurePolicy: Ignore
    kind: Validator
    mode: Enforce
    name: secrets
    namespace: usher-system
    ready: true
    tenant: platform
  - failurePolicy: Ignore
    kind: Mutator
    mode: Enforce
    name: tier
    namespace: usher-system
    ready: true
    tenant: platform
