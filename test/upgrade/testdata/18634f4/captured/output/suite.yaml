exitCode: 1
output:
  exitCode: 1
  format: usher.dev/test/v1
  objects:
  - apiVersion: v1
    case:
      file: offline/suite.yaml
      line: 6
      name: Docker Hub is refused
      suite: release
    file: offline/pod.yaml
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
    case:
      file: offline/suite.yaml
      line: 10
      name: an update is checked too
      suite: release
    file: offline/pod.yaml
    kind: Pod
    line: 1
    name: cache
    namespace: default
    operation: UPDATE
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
    case:
      file: offline/suite.yaml
      line: 14
      name: a subresource is not
      suite: release
    file: offline/pod.yaml
    kind: Pod
    line: 1
    name: cache
    namespace: default
    operation: UPDATE
    result: allowed
    skipped:
    - detail: any string
      name: local/tier
      reason: Resource
    - detail: any string
      name: local/images
      reason: Resource
    - detail: any string
      name: local/one-key
      reason: Resource
    - detail: any string
      name: local/fixed-team
      reason: Resource
    validators: []
  - apiVersion: v1
    case:
      file: offline/suite.yaml
      line: 20
      name: the release team is exempt
      suite: release
    file: offline/pod.yaml
    kind: Pod
    line: 1
    name: cache
    namespace: default
    operation: CREATE
    result: allowed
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
    - exemption: release-team
      mode: Enforce
      name: local/images
      result: exempt
  - apiVersion: v1
    case:
      file: offline/suite.yaml
      line: 26
      name: a ConfigMap gets a tier and a warning
      suite: release
    file: offline/suite.yaml
    kind: ConfigMap
    line: 27
    mutated:
      apiVersion: v1
      data:
        a: x
        b: x
      kind: ConfigMap
      metadata:
        labels:
          tier: standard
        name: settings
        namespace: default
    name: settings
    namespace: default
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
      - /metadata/labels
      result: pass
    - mode: Warn
      name: local/one-key
      result: deny
      violations:
      - field: data
        fix: split it
        line: 27
        message: more than one key
        rule: cel-ccc23f09
  - apiVersion: v1
    case:
      file: offline/suite.yaml
      line: 32
      name: the team is fixed in production
      suite: release
    file: offline/suite.yaml
    kind: ConfigMap
    line: 35
    name: settings
    namespace: default
    operation: UPDATE
    result: denied
    skipped:
    - detail: any string
      name: local/tier
      reason: Operation
    - detail: any string
      name: local/images
      reason: Resource
    - detail: any string
      name: local/one-key
      reason: Operation
    validators:
    - blocks: true
      mode: Enforce
      name: local/fixed-team
      result: deny
      violations:
      - field: metadata.labels[team]
        fix: restore "games"
        line: 35
        message: the label team cannot be changed
        rule: immutable
  - apiVersion: v1
    case:
      file: offline/suite.yaml
      line: 37
      mismatches:
      - expected allowed, but it is denied
      name: a wrong expectation is reported
      suite: release
    file: offline/pod.yaml
    kind: Pod
    line: 1
    name: cache
    namespace: default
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
  summary:
    allowed: 3
    denied: 4
    undecided: 0
    unexpected: 1
    unmatched: 1
