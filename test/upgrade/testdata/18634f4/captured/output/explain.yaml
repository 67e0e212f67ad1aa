exitCode: 1
output:
  apiVersion: usher.dev/v1alpha1
  kind: ExplainReport
  objects:
  - decision: denied
    file: offline/objects.yaml
    gatewayCalled: true
    kind: Pod
    line: 1
    message: any string
    name: cache
    namespace: games
    operation: CREATE
    reviewIDs: any []interface {}
    validators:
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Mutator
      mode: Enforce
      notes: any []interface {}
      reason: Resource
      validator: games/broken-mutator
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Mutator
      mode: Enforce
      reason: Resource
      validator: games/stamp
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Mutator
      mode: Enforce
      reason: Resource
      validator: platform/tier
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Warn
      reason: Resource
      validator: games/advisory
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      notes: any []interface {}
      reason: Resource
      validator: games/broken
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/degraded
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/due
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/exempted
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/halted
    - detail: any string
      failurePolicy: Fail
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/keys
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/lenient
    - detail: any string
      fired: false
      kind: Validator
      reason: NotAccepted
      validator: games/not-granted
    - detail: any string
      failurePolicy: Fail
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/on-trial
    - detail: any string
      failurePolicy: Fail
      fired: false
      kind: Validator
      mode: Enforce
      notes: any []interface {}
      reason: Resource
      validator: games/refused
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/relaxed
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: games/rolling
    - durationSeconds: any float64
      failurePolicy: Fail
      fired: true
      kind: Validator
      mode: Enforce
      result: deny
      validator: platform/images
      violations:
      - field: spec.containers[0].image
        fix: use an image from registry.example.com
        message: any string
        rule: registry
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Audit
      reason: Resource
      validator: platform/namespaces
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: platform/secrets
    warnings: any []interface {}
  - decision: allowed
    file: offline/objects.yaml
    gatewayCalled: true
    kind: ConfigMap
    line: 7
    name: settings
    namespace: games
    operation: CREATE
    reviewIDs: any []interface {}
    validators:
    - durationSeconds: any float64
      failurePolicy: Ignore
      fired: true
      kind: Mutator
      mode: Enforce
      notes: any []interface {}
      patched: true
      result: pass
      validator: games/broken-mutator
    - durationSeconds: any float64
      failurePolicy: Ignore
      fired: true
      kind: Mutator
      mode: Enforce
      notes: any []interface {}
      patched: true
      result: pass
      validator: games/stamp
    - durationSeconds: any float64
      failurePolicy: Ignore
      fired: true
      kind: Mutator
      mode: Enforce
      notes: any []interface {}
      patched: true
      result: pass
      validator: platform/tier
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Warn
      reason: ObjectSelector
      validator: games/advisory
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      notes: any []interface {}
      reason: ObjectSelector
      validator: games/broken
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/degraded
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/due
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/exempted
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/halted
    - detail: any string
      failurePolicy: Fail
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/keys
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/lenient
    - detail: any string
      fired: false
      kind: Validator
      reason: NotAccepted
      validator: games/not-granted
    - detail: any string
      failurePolicy: Fail
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/on-trial
    - detail: any string
      failurePolicy: Fail
      fired: false
      kind: Validator
      mode: Enforce
      notes: any []interface {}
      reason: ObjectSelector
      validator: games/refused
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/relaxed
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: ObjectSelector
      validator: games/rolling
    - detail: any string
      failurePolicy: Fail
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: platform/images
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Audit
      reason: Resource
      validator: platform/namespaces
    - detail: any string
      failurePolicy: Ignore
      fired: false
      kind: Validator
      mode: Enforce
      reason: Resource
      validator: platform/secrets
