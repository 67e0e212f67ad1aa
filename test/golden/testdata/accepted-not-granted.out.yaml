kind: Tenant
metadata:
  name: games
status:
  conditions:
    - {type: Accepted, status: "True", reason: Accepted, message: 'the scope, grants and limits are in force', observedGeneration: 1}
    - {type: Conflicted, status: "False", reason: NoConflict, message: no older Tenant holds any part of its claim, observedGeneration: 1}
    - {type: Ready, status: "True", reason: Ready, message: 'the scope, grants and limits are in force', observedGeneration: 1}
  observedGeneration: 1
  validators: 0
---
kind: Validator
metadata:
  name: backend
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "False", reason: NotGranted, message: 'spec.backend.address: PLUGIN_ADDRESS needs an entry in allow.addresses; spec.backend.tls.mode: Plaintext needs allow.plaintext; spec.failurePolicy: Fail needs allow.failClosed; ask the platform team to grant it in Tenant "games"', observedGeneration: 1}
    - {type: ResolvedRefs, status: Unknown, reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Programmed, status: "False", reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Available, status: Unknown, reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Ready, status: "False", reason: NotGranted, message: 'spec.backend.address: PLUGIN_ADDRESS needs an entry in allow.addresses; spec.backend.tls.mode: Plaintext needs allow.plaintext; spec.failurePolicy: Fail needs allow.failClosed; ask the platform team to grant it in Tenant "games"', observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  observedGeneration: 1
---
kind: Validator
metadata:
  name: resources
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "False", reason: NotGranted, message: 'spec.match.rules: secrets needs allow.secrets; spec.match.rules: roles needs an entry in allow.resources; spec.match.rules: scope Cluster needs scope.cluster; ask the platform team to grant it in Tenant "games"', observedGeneration: 1}
    - {type: ResolvedRefs, status: Unknown, reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Programmed, status: "False", reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Available, status: Unknown, reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Ready, status: "False", reason: NotGranted, message: 'spec.match.rules: secrets needs allow.secrets; spec.match.rules: roles needs an entry in allow.resources; spec.match.rules: scope Cluster needs scope.cluster; ask the platform team to grant it in Tenant "games"', observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  observedGeneration: 1
---
kind: Mutator
metadata:
  name: tier
  namespace: games
status:
  tenant: games
  conditions:
    - {type: Accepted, status: "False", reason: NotGranted, message: a Mutator needs allow.mutation; ask the platform team to grant it in Tenant "games", observedGeneration: 1}
    - {type: ResolvedRefs, status: Unknown, reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Programmed, status: "False", reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Available, status: Unknown, reason: NotInForce, message: no spec is in force; see Accepted, observedGeneration: 1}
    - {type: Ready, status: "False", reason: NotGranted, message: a Mutator needs allow.mutation; ask the platform team to grant it in Tenant "games", observedGeneration: 1}
    - {type: Degraded, status: "False", reason: CallsSucceed, message: no replica has seen most of its recent calls fail, observedGeneration: 1}
  observedGeneration: 1
