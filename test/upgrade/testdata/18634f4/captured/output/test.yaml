exitCode: 1
output:
  exitCode: 1
  format: usher.dev/test/v1
  objects:
  - apiVersion: v1
    file: offline/objects.yaml
    kind: Pod
    line: 1
    name: cache
    namespace: games
    operation: CREATE
    result: denied
    skipped:
    - detail: any string
      name: local/tier
      reason: Resource
    - detail: any string
      name: local/one-key
      reason: Resource
    - detail: any string
      name: local/fixed-team
      reason: Resource
    validators:
    - blocks: true
      mode: Enforce
      name: local/images
      result: deny
      violations:
      - field: spec.containers[0].image
        fix: use an image from registry.example.com
        line: 5
        message: docker.io/library/redis is not from registry.example.com
        rule: registry
  - apiVersion: v1
    file: offline/objects.yaml
    kind: ConfigMap
    line: 7
    mutated:
      apiVersion: v1
      data:
        a: x
        b: x
      kind: ConfigMap
      metadata:
        labels:
          case: mutated
          tier: standard
        name: settings
        namespace: games
    name: settings
    namespace: games
    operation: CREATE
    result: allowed
    skipped:
    - detail: any string
      name: local/images
      reason: Resource
    - detail: any string
      name: local/fixed-team
      reason: Operation
    validators:
    - mode: Enforce
      mutator: true
      name: local/tier
      patchedPaths:
      - /metadata/labels/tier
      result: pass
    - mode: Warn
      name: local/one-key
      result: deny
      violations:
      - field: data
        fix: split it
        line: 10
        message: more than one key
        rule: cel-ccc23f09
  summary:
    allowed: 1
    denied: 1
    undecided: 0
    unexpected: 0
    unmatched: 0
