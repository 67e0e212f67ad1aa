mutate configmaps arcade/rolling allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: rolling
  namespace: arcade
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/broken allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: broken
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/fail allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: fail
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/halted allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: halted
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/last allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: last
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/mutated allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: mutated
  namespace: games
  operation: CREATE
  outcomes:
  - durationMs: any float64
    mode: Enforce
    patched: true
    result: pass
    tenant: games
    validator: stamp
  - durationMs: any float64
    mode: Enforce
    patched: true
    result: pass
    tenant: games
    validator: broken-mutator
  - durationMs: any float64
    mode: Enforce
    patched: true
    result: pass
    tenant: platform
    validator: tier
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/new-map allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: new-map
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/old-map allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: old-map
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/refused-accepted allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: refused-accepted
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/refused-edit allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: refused-edit
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/relaxed allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: relaxed
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/rolling allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: rolling
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/trial-accepted allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: trial-accepted
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/trial-edit allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: trial-edit
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/two-keys allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: two-keys
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps games/warned allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: warned
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps lobby/rolling allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: rolling
  namespace: lobby
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps nowhere/direct allowed:
  decision: allowed
  durationMs: any float64
  error:
    kind: namespace_unknown
    message: any string
  id: any string
  kind: ConfigMap
  name: direct
  namespace: nowhere
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps nowhere/direct failed:
  code: 503
  decision: failed
  durationMs: any float64
  error:
    kind: namespace_unknown
    message: any string
  id: any string
  kind: ConfigMap
  name: direct
  namespace: nowhere
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
mutate configmaps puzzles/rolling allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: rolling
  namespace: puzzles
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: mutate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: stamp
  - reason: ObjectSelector
    tenant: games
    validator: broken-mutator
  - reason: ObjectSelector
    tenant: platform
    validator: tier
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps arcade/rolling denied:
  code: 422
  decision: denied
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: rolling
  namespace: arcade
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    mode: Enforce
    result: deny
    tenant: games
    validator: rolling
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/broken denied:
  code: 422
  decision: denied
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: broken
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    mode: Enforce
    result: deny
    tenant: games
    validator: broken
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/fail allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: fail
  namespace: games
  operation: CREATE
  outcomes:
  - durationMs: any float64
    error:
      kind: plugin_error
      message: any string
    mode: Enforce
    result: error
    tenant: games
    validator: degraded
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/halted allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: halted
  namespace: games
  operation: CREATE
  outcomes:
  - durationMs: any float64
    mode: Warn
    result: deny
    tenant: games
    validator: halted
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/last allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: last
  namespace: games
  operation: CREATE
  outcomes:
  - durationMs: any float64
    mode: Warn
    result: deny
    tenant: games
    validator: advisory
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/legacy allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: legacy
  namespace: games
  operation: UPDATE
  outcomes:
  - durationMs: any float64
    excused: 1
    mode: Enforce
    result: pass
    tenant: games
    validator: lenient
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/mutated allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: mutated
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/new-map denied:
  code: 422
  decision: denied
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: new-map
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    mode: Enforce
    result: deny
    tenant: games
    validator: exempted
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/old-map allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: old-map
  namespace: games
  operation: CREATE
  outcomes:
  - durationMs: any float64
    exemption: migration
    mode: Enforce
    result: exempt
    tenant: games
    validator: exempted
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: Exempt
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/refused-accepted failed:
  code: 503
  decision: failed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: refused-accepted
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    error:
      kind: unavailable
      message: any string
    mode: Enforce
    result: error
    tenant: games
    validator: refused
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/refused-edit allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: refused-edit
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/relaxed allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: relaxed
  namespace: games
  operation: CREATE
  outcomes:
  - breakGlass: incident
    durationMs: any float64
    mode: Warn
    result: deny
    tenant: games
    validator: relaxed
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/rolling denied:
  code: 422
  decision: denied
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: rolling
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    mode: Enforce
    result: deny
    tenant: games
    validator: rolling
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/trial-accepted allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: trial-accepted
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/trial-edit failed:
  code: 503
  decision: failed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: trial-edit
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    error:
      kind: unavailable
      message: any string
    mode: Enforce
    result: error
    tenant: games
    validator: on-trial
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/two-keys denied:
  code: 422
  decision: denied
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: two-keys
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    mode: Enforce
    result: deny
    tenant: games
    validator: keys
    violationCount: 1
    violations:
    - field: data[b]
      message: is one key too many
      rule: too-many
    warningCount: 1
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps games/warned allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: warned
  namespace: games
  operation: CREATE
  outcomes:
  - durationMs: any float64
    mode: Warn
    result: deny
    tenant: games
    validator: advisory
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: rolling
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps lobby/rolling allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: rolling
  namespace: lobby
  operation: CREATE
  outcomes:
  - durationMs: any float64
    mode: Warn
    result: deny
    tenant: games
    validator: rolling
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps nowhere/direct allowed:
  decision: allowed
  durationMs: any float64
  error:
    kind: namespace_unknown
    message: any string
  id: any string
  kind: ConfigMap
  name: direct
  namespace: nowhere
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps nowhere/direct failed:
  code: 503
  decision: failed
  durationMs: any float64
  error:
    kind: namespace_unknown
    message: any string
  id: any string
  kind: ConfigMap
  name: direct
  namespace: nowhere
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate configmaps puzzles/rolling allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: ConfigMap
  name: rolling
  namespace: puzzles
  operation: CREATE
  outcomes:
  - durationMs: any float64
    mode: Warn
    result: deny
    tenant: games
    validator: rolling
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: configmaps
  schema: usher.dev/decision/v1
  skips:
  - reason: ObjectSelector
    tenant: games
    validator: broken
  - reason: ObjectSelector
    tenant: games
    validator: degraded
  - reason: ObjectSelector
    tenant: games
    validator: due
  - reason: ObjectSelector
    tenant: games
    validator: exempted
  - reason: ObjectSelector
    tenant: games
    validator: halted
  - reason: ObjectSelector
    tenant: games
    validator: keys
  - reason: ObjectSelector
    tenant: games
    validator: lenient
  - reason: ObjectSelector
    tenant: games
    validator: on-trial
  - reason: ObjectSelector
    tenant: games
    validator: refused
  - reason: ObjectSelector
    tenant: games
    validator: relaxed
  - reason: ObjectSelector
    tenant: games
    validator: advisory
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate deployments games/cache denied:
  code: 422
  decision: denied
  dryRun: true
  durationMs: any float64
  group: apps
  id: any string
  kind: Deployment
  name: cache
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    mode: Enforce
    result: deny
    tenant: platform
    validator: images
    violationCount: 1
    violations:
    - field: spec.template.spec.containers[0].image
      message: docker.io/library/redis is not from registry.example.com
      rule: registry
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: deployments
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate namespaces games/games allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: Namespace
  name: games
  namespace: games
  operation: UPDATE
  outcomes:
  - durationMs: any float64
    mode: Audit
    result: deny
    tenant: platform
    validator: namespaces
    violationCount: 1
    violations:
    - field: metadata.labels[owner]
      message: the label owner is required
      rule: required
  overheadMs: any float64
  phase: validate
  replica: usher-0
  resource: namespaces
  schema: usher.dev/decision/v1
  subresource: status
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate pods games/cache denied:
  code: 422
  decision: denied
  dryRun: true
  durationMs: any float64
  id: any string
  kind: Pod
  name: cache
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    mode: Enforce
    result: deny
    tenant: platform
    validator: images
    violationCount: 1
    violations:
    - field: spec.containers[0].image
      message: docker.io/library/redis is not from registry.example.com
      rule: registry
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: pods
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate pods games/static-cache allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: Pod
  name: static-cache
  namespace: games
  operation: CREATE
  outcomes: []
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: pods
  schema: usher.dev/decision/v1
  skips:
  - reason: Condition
    tenant: platform
    validator: images
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate pods games/web allowed:
  decision: allowed
  dryRun: true
  durationMs: any float64
  id: any string
  kind: Pod
  name: web
  namespace: games
  operation: CREATE
  outcomes:
  - durationMs: any float64
    mode: Enforce
    result: pass
    tenant: platform
    validator: images
  overheadMs: any float64
  owner: games
  phase: validate
  replica: usher-0
  resource: pods
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
validate secrets games/token denied:
  code: 422
  decision: denied
  dryRun: true
  durationMs: any float64
  id: any string
  kind: Secret
  name: token
  namespace: games
  operation: CREATE
  outcomes:
  - blocked: true
    durationMs: any float64
    mode: Enforce
    result: deny
    tenant: platform
    validator: secrets
    violationCount: 1
  overheadMs: any float64
  owner: games
  phase: validate
  redacted: true
  replica: usher-0
  resource: secrets
  schema: usher.dev/decision/v1
  time: any string
  traceId: any string
  traceSampled: true
  uid: any string
  user: admin
  version: v1
