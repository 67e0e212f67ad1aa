exitCode: 1
output:
  changes:
  - change: newly-denied
    examples:
    - file: ../captured/recording.jsonl
      line: 3
      message: 'spec.containers[0].image: docker.io/library/redis is not from registry.example.com'
      name: static-cache
      operation: CREATE
      resource: pods
      time: any string
      user: admin
    namespace: games
    requests: 1
    validator: local/images
  - change: newly-allowed
    examples:
    - file: ../captured/recording.jsonl
      line: 14
      message: it is not in the candidate
      name: broken
      operation: CREATE
      resource: configmaps
      time: any string
      user: admin
    namespace: games
    requests: 1
    validator: games/broken
  - change: newly-allowed
    examples:
    - file: ../captured/recording.jsonl
      line: 12
      message: it is not in the candidate
      name: new-map
      operation: CREATE
      resource: configmaps
      time: any string
      user: admin
    namespace: games
    requests: 1
    validator: games/exempted
  - change: newly-allowed
    examples:
    - file: ../captured/recording.jsonl
      line: 7
      message: it is not in the candidate
      name: two-keys
      operation: CREATE
      resource: configmaps
      time: any string
      user: admin
    namespace: games
    requests: 1
    validator: games/keys
  - change: newly-allowed
    examples:
    - file: ../captured/recording.jsonl
      line: 21
      message: it is not in the candidate
      name: rolling
      operation: CREATE
      resource: configmaps
      time: any string
      user: admin
    namespace: arcade
    requests: 1
    validator: games/rolling
  - change: newly-allowed
    examples:
    - file: ../captured/recording.jsonl
      line: 20
      message: it is not in the candidate
      name: rolling
      operation: CREATE
      resource: configmaps
      time: any string
      user: admin
    namespace: games
    requests: 1
    validator: games/rolling
  - change: newly-allowed
    examples:
    - file: ../captured/recording.jsonl
      line: 5
      message: it is not in the candidate
      name: token
      operation: CREATE
      resource: secrets
      time: any string
      user: admin
    namespace: games
    requests: 1
    validator: platform/secrets
  format: usher.dev/replay/v1
  summary:
    ignored: 0
    newlyAllowed: 6
    newlyDenied: 1
    newlyWarned: 0
    redacted: 0
    replayed: 28
    requests: 28
    undecided: 0
    withoutObject: 0
  warnings: any []interface {}
