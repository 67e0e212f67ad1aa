# What the release left in a cluster. The private keys were made for this file
# and protect nothing.
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: games-policy
  name: games-policy
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: latecomer-policy
  name: latecomer-policy
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: games
    usher.dev/tenant: games
  name: games
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: arcade
    usher.dev/tenant: games
  name: arcade
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: lobby
    usher.dev/tenant: games
  name: lobby
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    kubernetes.io/metadata.name: puzzles
    usher.dev/tenant: games
  name: puzzles
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    case: legacy
  name: legacy
  namespace: games
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata:
  generation: 1
  name: platform
spec:
  allow:
    failClosed: true
    mutation: true
    secrets: true
  contact: platform@example.com
  limits:
    timeout: 20s
  registrationNamespaces:
  - usher-system
  scope:
    cluster: true
status:
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the scope, grants and limits are in force
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no older Tenant holds any part of its claim
    observedGeneration: 1
    reason: NoConflict
    status: "False"
    type: Conflicted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the scope, grants and limits are in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  validators: 4
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata:
  generation: 1
  name: games
spec:
  allow:
    addresses:
    - 127.0.0.1:*
    failClosed: true
    mutation: true
    plaintext: true
    resources:
    - limitranges
    tunnel: true
  contact: '#games'
  limits:
    bytes: 16Mi
    concurrency: 32
    rules: 60
    timeout: 20s
    validators: 30
  registrationNamespaces:
  - games-policy
  scope:
    labelValues:
    - games
status:
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the scope, grants and limits are in force
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no older Tenant holds any part of its claim
    observedGeneration: 1
    reason: NoConflict
    status: "False"
    type: Conflicted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the scope, grants and limits are in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  validators: 14
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: images
  namespace: usher-system
spec:
  check: images
  failurePolicy: Fail
  match:
    conditions:
    - expression: '!object.metadata.name.startsWith(''static-'')'
      name: not-static
    namespaceSelector:
      matchLabels:
        usher.dev/tenant: games
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - pods
      scope: Namespaced
    workloads: true
  mode: Enforce
  params:
    allowedRegistries:
    - registry.example.com
  timeout: 10s
status:
  acceptedSpec:
    check: images
    failurePolicy: Fail
    match:
      conditions:
      - expression: '!object.metadata.name.startsWith(''static-'')'
        name: not-static
      namespaceSelector:
        matchLabels:
          usher.dev/tenant: games
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        - UPDATE
        resources:
        - pods
        scope: Namespaced
      workloads: true
    mode: Enforce
    params:
      allowedRegistries:
      - registry.example.com
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: platform
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: secrets
  namespace: usher-system
spec:
  check: labels
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: secret
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - secrets
  mode: Enforce
  params:
    required:
    - key: owner
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: secret
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - secrets
    mode: Enforce
    params:
      required:
      - key: owner
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: platform
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: namespaces
  namespace: usher-system
spec:
  check: labels
  failurePolicy: Ignore
  match:
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - namespaces/status
  mode: Audit
  params:
    required:
    - key: owner
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - UPDATE
        resources:
        - namespaces/status
    mode: Audit
    params:
      required:
      - key: owner
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: platform
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata:
  generation: 1
  name: tier
  namespace: usher-system
spec:
  check: defaults
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: mutated
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  order: 5
  params:
    labels:
      tier: standard
  timeout: 10s
status:
  acceptedSpec:
    check: defaults
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: mutated
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    order: 5
    params:
      labels:
        tier: standard
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: platform
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: keys
  namespace: games-policy
spec:
  backend:
    address: ${PLUGIN}
    protocol: GRPC
  check: keys
  failurePolicy: Fail
  match:
    fields:
    - path: data
      when: Present
    objectSelector:
      matchLabels:
        case: plugin
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    max: 1
  timeout: 10s
status:
  acceptedSpec:
    backend:
      address: ${PLUGIN}
      protocol: GRPC
    check: keys
    failurePolicy: Fail
    match:
      fields:
      - path: data
        when: Present
      objectSelector:
        matchLabels:
          case: plugin
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      max: 1
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata:
  generation: 1
  name: stamp
  namespace: games-policy
spec:
  backend:
    address: ${PLUGIN}
    protocol: GRPC
  check: stamp
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: mutated
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  timeout: 10s
status:
  acceptedSpec:
    backend:
      address: ${PLUGIN}
      protocol: GRPC
    check: stamp
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: mutated
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: advisory
  namespace: games-policy
spec:
  check: labels
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: warned
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Warn
  params:
    required:
    - key: owner
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: warned
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Warn
    params:
      required:
      - key: owner
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: lenient
  namespace: games-policy
spec:
  check: labels
  existingViolations: Allow
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: legacy
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - configmaps
  mode: Enforce
  params:
    required:
    - key: owner
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    existingViolations: Allow
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: legacy
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        - UPDATE
        resources:
        - configmaps
    mode: Enforce
    params:
      required:
      - key: owner
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: exempted
  namespace: games-policy
spec:
  check: labels
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: exempted
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    required:
    - key: owner
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: exempted
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      required:
      - key: owner
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: relaxed
  namespace: games-policy
spec:
  check: labels
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: relaxed
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    required:
    - key: owner
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: relaxed
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      required:
      - key: owner
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 2
  name: broken
  namespace: games-policy
spec:
  check: labels
  failurePolicy: Ignore
  match:
    conditions:
    - expression: object.(
      name: typo
    objectSelector:
      matchLabels:
        case: broken-edit
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    required:
    - key: owner
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: broken
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      required:
      - key: owner
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'spec.match.conditions[0].expression: compilation failed: ERROR: <input>:1:8:
      Syntax error: no viable alternative at input ''.(''; the last accepted spec
      (status.acceptedSpec) stays in force'
    observedGeneration: 2
    reason: Invalid
    status: "False"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 2
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 2
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 2
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'spec.match.conditions[0].expression: compilation failed: ERROR: <input>:1:8:
      Syntax error: no viable alternative at input ''.(''; the last accepted spec
      (status.acceptedSpec) stays in force'
    observedGeneration: 2
    reason: Invalid
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 2
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 2
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata:
  generation: 2
  name: broken-mutator
  namespace: games-policy
spec:
  check: defaults
  failurePolicy: Ignore
  match:
    conditions:
    - expression: object.(
      name: typo
    objectSelector:
      matchLabels:
        case: mutated
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  order: 2
  params:
    labels:
      edited: "yes"
  timeout: 10s
status:
  acceptedSpec:
    check: defaults
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: mutated
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    order: 1
    params:
      labels:
        accepted: "yes"
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'spec.match.conditions[0].expression: compilation failed: ERROR: <input>:1:8:
      Syntax error: no viable alternative at input ''.(''; the last accepted spec
      (status.acceptedSpec) stays in force'
    observedGeneration: 2
    reason: Invalid
    status: "False"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 2
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 2
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 2
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'spec.match.conditions[0].expression: compilation failed: ERROR: <input>:1:8:
      Syntax error: no viable alternative at input ''.(''; the last accepted spec
      (status.acceptedSpec) stays in force'
    observedGeneration: 2
    reason: Invalid
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 2
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 2
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 2
  name: refused
  namespace: games-policy
spec:
  backend:
    address: ${SILENT}
    protocol: GRPC
    tls:
      mode: Plaintext
  check: keys
  failurePolicy: Fail
  match:
    objectSelector:
      matchLabels:
        case: refused-edit
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    max: -1
  timeout: 10s
status:
  acceptedSpec:
    backend:
      address: ${SILENT}
      protocol: GRPC
      tls:
        mode: Plaintext
    check: keys
    failurePolicy: Fail
    match:
      objectSelector:
        matchLabels:
          case: refused-accepted
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      max: 1
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'spec.params.max: -1 is negative; the last accepted spec (status.acceptedSpec)
      stays in force'
    observedGeneration: 2
    reason: InvalidParams
    status: "False"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 2
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 2
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'cannot reach the backend: connection refused'
    observedGeneration: 2
    reason: Unreachable
    status: "False"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'spec.params.max: -1 is negative; the last accepted spec (status.acceptedSpec)
      stays in force'
    observedGeneration: 2
    reason: InvalidParams
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 2
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 2
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 2
  name: on-trial
  namespace: games-policy
spec:
  backend:
    address: ${SILENT}
    protocol: GRPC
    tls:
      mode: Plaintext
  check: keys
  failurePolicy: Fail
  match:
    objectSelector:
      matchLabels:
        case: trial-edit
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    max: -2
  timeout: 10s
status:
  acceptedSpec:
    backend:
      address: ${SILENT}
      protocol: GRPC
      tls:
        mode: Plaintext
    check: keys
    failurePolicy: Fail
    match:
      objectSelector:
        matchLabels:
          case: trial-accepted
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      max: 1
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force, but its backend could not be asked about the parameters;
      if it refuses them, status.acceptedSpec returns
    observedGeneration: 2
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 2
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 2
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:43Z"
    message: 'cannot reach the backend: connection refused'
    observedGeneration: 2
    reason: Unreachable
    status: "False"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:43Z"
    message: 'cannot reach the backend: connection refused'
    observedGeneration: 2
    reason: Unreachable
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 2
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 2
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: degraded
  namespace: games-policy
spec:
  backend:
    address: ${PLUGIN}
    protocol: GRPC
  check: errs
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: degraded
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  timeout: 10s
status:
  acceptedSpec:
    backend:
      address: ${PLUGIN}
      protocol: GRPC
    check: errs
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: degraded
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:43Z"
    message: '3 of the last 3 calls failed on replica usher-0 as of 2026-12-26T08:41:43Z;
      the latest: it was asked to fail'
    observedGeneration: 1
    reason: PluginError
    status: "True"
    type: Degraded
  observedGeneration: 1
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: rolling
  namespace: games-policy
spec:
  check: labels
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: rolling
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    required:
    - key: owner
  rollout:
    steps:
    - for: 1s
      percent: 0
    - for: 8760h
      percent: 50
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: rolling
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      required:
      - key: owner
    rollout:
      steps:
      - for: 1s
        percent: 0
      - for: 8760h0m0s
        percent: 50
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  rollout:
    percent: 50
    revision: 3b2afb7f452248cc
    step: 1
    stepStartedAt: "2026-12-26T08:41:44Z"
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: due
  namespace: games-policy
spec:
  check: labels
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: due
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    required:
    - key: owner
  rollout:
    steps:
    - for: 1h
      percent: 0
    - percent: 0
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: due
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      required:
      - key: owner
    rollout:
      steps:
      - for: 1h0m0s
        percent: 0
      - percent: 0
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  rollout:
    percent: 0
    revision: 7f6548a512ac58ba
    step: 0
    stepStartedAt: "2026-12-26T08:41:42Z"
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: halted
  namespace: games-policy
spec:
  check: labels
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: halted
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - configmaps
  mode: Enforce
  params:
    required:
    - key: owner
  rollout:
    haltAbovePercent: 10
    steps:
    - for: 1h
      percent: 0
  timeout: 10s
status:
  acceptedSpec:
    check: labels
    failurePolicy: Ignore
    match:
      objectSelector:
        matchLabels:
          case: halted
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - configmaps
    mode: Enforce
    params:
      required:
      - key: owner
    rollout:
      haltAbovePercent: 10
      steps:
      - for: 1h0m0s
        percent: 0
    timeout: 10s
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is valid and within the tenant's grants
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: all that the backend refers to exists
    observedGeneration: 1
    reason: ResolvedRefs
    status: "True"
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the webhook entries route its requests to the gateway
    observedGeneration: 1
    reason: Programmed
    status: "True"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the backend answers
    observedGeneration: 1
    reason: Answering
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: the spec is in force
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  rollout:
    halted: true
    haltedGeneration: 1
    message: 'halted at 0%: 10 of this step''s 10 calls on replica usher-0 were denials
      or errors, would-be ones included, which is above haltAbovePercent (10); edit
      the spec to resume'
    percent: 0
    revision: 032fba62dba34362
    step: 0
    stepStartedAt: "2026-12-26T08:41:42Z"
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata:
  generation: 1
  name: migration
  namespace: games-policy
spec:
  expiresAt: "2200-01-01T00:00:00Z"
  match:
    groups:
    - migrators
    names:
    - old-*
    namespaces:
    - games
    objectSelector:
      matchLabels:
        case: exempted
    users:
    - admin
  reason: They move next quarter.
  validators:
  - exempted
status:
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: relaxes games/exempted until 2200-01-01T00:00:00Z
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Ready
  observedGeneration: 1
---
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata:
  generation: 1
  name: incident
spec:
  expiresAt: "2200-01-01T00:00:00Z"
  reason: It blocks a fix.
  requestedBy: admin
  target:
    validator: games/relaxed
status:
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:41Z"
    message: 'games/relaxed cannot block until 2200-01-01T00:00:00Z; admin asked for
      it: It blocks a fix.'
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  observedGeneration: 1
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata:
  generation: 1
  name: not-granted
  namespace: games-policy
spec:
  check: labels
  failurePolicy: Ignore
  match:
    objectSelector:
      matchLabels:
        case: secret
    rules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - secrets
  mode: Enforce
  params:
    required:
    - key: owner
  timeout: 10s
status:
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'spec.match.rules: secrets needs allow.secrets; ask the platform team
      to grant it in Tenant "games"'
    observedGeneration: 1
    reason: NotGranted
    status: "False"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: no spec is in force; see Accepted
    observedGeneration: 1
    reason: NotInForce
    status: Unknown
    type: ResolvedRefs
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: no spec is in force; see Accepted
    observedGeneration: 1
    reason: NotInForce
    status: "False"
    type: Programmed
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: no spec is in force; see Accepted
    observedGeneration: 1
    reason: NotInForce
    status: Unknown
    type: Available
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: 'spec.match.rules: secrets needs allow.secrets; ask the platform team
      to grant it in Tenant "games"'
    observedGeneration: 1
    reason: NotGranted
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: no replica has seen most of its recent calls fail
    observedGeneration: 1
    reason: CallsSucceed
    status: "False"
    type: Degraded
  observedGeneration: 1
  tenant: games
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata:
  generation: 1
  name: a-latecomer
spec:
  registrationNamespaces:
  - latecomer-policy
  scope:
    labelValues:
    - games
status:
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: the scope, grants and limits are in force
    observedGeneration: 1
    reason: Accepted
    status: "True"
    type: Accepted
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: label value "games" belongs to the older Tenant "games"
    observedGeneration: 1
    reason: Conflict
    status: "True"
    type: Conflicted
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: label value "games" belongs to the older Tenant "games"
    observedGeneration: 1
    reason: Conflict
    status: "False"
    type: Ready
  observedGeneration: 1
  validators: 0
  warnings:
  - the tenant's scope holds no namespace, because older Tenants hold all of its label
    values
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata:
  generation: 1
  name: expired
  namespace: games-policy
spec:
  expiresAt: "2020-01-01T00:00:00Z"
  match:
    names:
    - '*'
  reason: It is over.
  validators:
  - exempted
status:
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:42Z"
    message: expired at 2020-01-01T00:00:00Z
    observedGeneration: 1
    reason: Expired
    status: "False"
    type: Ready
  observedGeneration: 1
---
apiVersion: usher.dev/v1alpha1
kind: Session
metadata:
  generation: 1
  name: watch
  namespace: games-policy
spec:
  purpose: Watch
  seconds: 300
  secretHash: abababababababababababababababababababababababababababababababab
status:
  conditions:
  - lastTransitionTime: "2026-12-26T08:41:43Z"
    message: ""
    reason: Accepted
    status: "True"
    type: Accepted
  gateway:
    caBundle: |
      -----BEGIN CERTIFICATE-----
      MIIBljCCATugAwIBAgIUIOMmLPa6CxJ6iKxfJdXFgA9ebJ0wCgYIKoZIzj0EAwIw
      JjEkMCIGA1UEAwwbdXNoZXItc2VydmluZy1jYUAxNzk4Mjc0NTAwMCAXDTI2MTIy
      NjA4MzE0MFoYDzIyMjYxMTA4MDg0MTQwWjAmMSQwIgYDVQQDDBt1c2hlci1zZXJ2
      aW5nLWNhQDE3OTgyNzQ1MDAwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARscljw
      qPB4htB3bfg4i4Lw00vgNaodiB+D7mWwmz3BDXNucuWdwNLqu8XFKhYOpW620B+I
      96VFGp/H1WGE/n4co0UwQzAOBgNVHQ8BAf8EBAMCAgQwEgYDVR0TAQH/BAgwBgEB
      /wIBADAdBgNVHQ4EFgQUrvoNvx78pJzuua/hv2Fpxz0gvCMwCgYIKoZIzj0EAwID
      SQAwRgIhAKBHi2fWiD6kqUmA1kTeFB9RtRgkmoeIE4UZBo4+M4WvAiEAh6SEcDxx
      PeoemXO7NBs+X/m2C1NQPNjxAV9+wp0+sRs=
      -----END CERTIFICATE-----
    namespace: usher-system
    serverName: 127.0.0.1
    service:
      name: usher
      port: 443
---
apiVersion: v1
data:
  authorities.json: eyJ2ZXJzaW9uIjoxLCJsaW5lYWdlIjoiV0daUzcyQTZGS1VUSlROVzNMMlZZUVRHTkMiLCJyZXZpc2lvbiI6MSwic2VydmluZyI6eyJzaWduZXIiOnsiY2VydGlmaWNhdGUiOiItLS0tLUJFR0lOIENFUlRJRklDQVRFLS0tLS1cbk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXdcbkpqRWtNQ0lHQTFVRUF3d2JkWE5vWlhJdGMyVnlkbWx1WnkxallVQXhOems0TWpjME5UQXdNQ0FYRFRJMk1USXlcbk5qQTRNekUwTUZvWUR6SXlNall4TVRBNE1EZzBNVFF3V2pBbU1TUXdJZ1lEVlFRRERCdDFjMmhsY2kxelpYSjJcbmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsandcbnFQQjRodEIzYmZnNGk0THcwMHZnTmFvZGlCK0Q3bVd3bXozQkRYTnVjdVdkd05McXU4WEZLaFlPcFc2MjBCK0lcbjk2VkZHcC9IMVdHRS9uNGNvMFV3UXpBT0JnTlZIUThCQWY4RUJBTUNBZ1F3RWdZRFZSMFRBUUgvQkFnd0JnRUJcbi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SURcblNRQXdSZ0loQUtCSGkyZldpRDZrcVVtQTFrVGVGQjlSdFJna21vZUlFNFVaQm80K000V3ZBaUVBaDZTRWNEeHhcblBlb2VtWE83TkJzK1gvbTJDMU5RUE5qeEFWOSt3cDArc1JzPVxuLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLVxuIiwia2V5IjoiLS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tXG5NSUdIQWdFQU1CTUdCeXFHU000OUFnRUdDQ3FHU000OUF3RUhCRzB3YXdJQkFRUWdablVlb0JWMU5BZldKbVdXXG50WjVKTnFYY2RxVVZwYzBYS2dFTTZQd1NWWjZoUkFOQ0FBUnNjbGp3cVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kXG5pQitEN21Xd216M0JEWE51Y3VXZHdOTHF1OFhGS2hZT3BXNjIwQitJOTZWRkdwL0gxV0dFL240Y1xuLS0tLS1FTkQgUFJJVkFURSBLRVktLS0tLVxuIn19LCJwbHVnaW5zIjp7InNpZ25lciI6eyJjZXJ0aWZpY2F0ZSI6Ii0tLS0tQkVHSU4gQ0VSVElGSUNBVEUtLS0tLVxuTUlJQmxEQ0NBVHVnQXdJQkFnSVViT2dRdXpSWmlQVE8xZE1pSXQ1S1lqYzljYlF3Q2dZSUtvWkl6ajBFQXdJd1xuSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0Y0d4MVoybHVjeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeVxuTmpBNE16RTBNRm9ZRHpJeU1qWXhNVEE0TURnME1UUXdXakFtTVNRd0lnWURWUVFEREJ0MWMyaGxjaTF3YkhWblxuYVc1ekxXTmhRREUzT1RneU56UTFNREF3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPUFFNQkJ3TkNBQVF6YzRaOFxuV2VTR09rak5nRTl1U3JEZW8zRHorcTBCTTU5KzRsYmtRR1RGR1dVQzQwMkJLZjdkK29odml6NXY4aEpOV1ZnaFxuZFJYSGtELzBadzZETWg2Q28wVXdRekFPQmdOVkhROEJBZjhFQkFNQ0FnUXdFZ1lEVlIwVEFRSC9CQWd3QmdFQlxuL3dJQkFEQWRCZ05WSFE0RUZnUVVIMncxdURNcG40a2tWRG9GWWd2MUtIaVVRczB3Q2dZSUtvWkl6ajBFQXdJRFxuUndBd1JBSWdERWN1cEtCdDRNUXdDS3RBRXRFRC94ZFEvNmZ4dzFpcXorZ1pnYU0xSUg0Q0lENDg4QVQ2T1ZpalxuclAyRU5IU2JBWG9SVCtsNWRQSi9OUGFIUVh6NVlCcFZcbi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS1cbiIsImtleSI6Ii0tLS0tQkVHSU4gUFJJVkFURSBLRVktLS0tLVxuTUlHSEFnRUFNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQkcwd2F3SUJBUVFnYzgrWmYwN2l6VWFxbGx6SVxuZ0F4aHZrZ254TUdGelQ1VTJBVDFsREJjSENHaFJBTkNBQVF6YzRaOFdlU0dPa2pOZ0U5dVNyRGVvM0R6K3EwQlxuTTU5KzRsYmtRR1RGR1dVQzQwMkJLZjdkK29odml6NXY4aEpOV1ZnaGRSWEhrRC8wWnc2RE1oNkNcbi0tLS0tRU5EIFBSSVZBVEUgS0VZLS0tLS1cbiJ9fX0=
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: usher
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:authorities.json: {}
      f:metadata:
        f:labels:
          .: {}
          f:app.kubernetes.io/managed-by: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"8e054a7e-e2a2-4171-861b-40d11267c396"}: {}
      f:type: {}
    manager: usher
    operation: Update
    time: "2026-12-26T08:41:40Z"
  name: usher-ca
  namespace: usher-system
  ownerReferences:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: usher-gateway
    uid: 8e054a7e-e2a2-4171-861b-40d11267c396
type: Opaque
---
apiVersion: v1
data:
  ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsRENDQVR1Z0F3SUJBZ0lVYk9nUXV6UlppUFRPMWRNaUl0NUtZamM5Y2JRd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0Y0d4MVoybHVjeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXdiSFZuCmFXNXpMV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFRemM0WjgKV2VTR09rak5nRTl1U3JEZW8zRHorcTBCTTU5KzRsYmtRR1RGR1dVQzQwMkJLZjdkK29odml6NXY4aEpOV1ZnaApkUlhIa0QvMFp3NkRNaDZDbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVSDJ3MXVETXBuNGtrVkRvRllndjFLSGlVUXMwd0NnWUlLb1pJemowRUF3SUQKUndBd1JBSWdERWN1cEtCdDRNUXdDS3RBRXRFRC94ZFEvNmZ4dzFpcXorZ1pnYU0xSUg0Q0lENDg4QVQ2T1ZpagpyUDJFTkhTYkFYb1JUK2w1ZFBKL05QYUhRWHo1WUJwVgotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJyekNDQVZTZ0F3SUJBZ0lVQ1A5RXZWVUZySUZUVXI2N0M2N01BaWtqZkVZd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0Y0d4MVoybHVjeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Wb1lEekl4TWpZeE1qQXlNRGcwTVRReFdqQVFNUTR3REFZRFZRUUtFd1YxYzJobGNqQlpNQk1HCkJ5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEEwSUFCRGtRNnlQQVF4T3NGOXZHQ0NBWlhucVBBTVU2QzdVWVh4K1UKcmlwbzQ5YnFLRGVWUVJGcE5RSnJzUkNqUmxReDZnNDZaS2x3VEZpWWlWbWIvZFU2S01LamREQnlNQTRHQTFVZApEd0VCL3dRRUF3SUhnREFUQmdOVkhTVUVEREFLQmdnckJnRUZCUWNEQWpBTUJnTlZIUk1CQWY4RUFqQUFNQjhHCkExVWRJd1FZTUJhQUZCOXNOYmd6S1orSkpGUTZCV0lMOVNoNGxFTE5NQndHQTFVZEVRUVZNQk9DRVdkaGRHVjMKWVhrdWRYTm9aWEl1WkdWMk1Bb0dDQ3FHU000OUJBTUNBMGtBTUVZQ0lRRHlISkRoZzhqenpFRUxaYVVqNU5zNQpMczJjN01IU3k0SURQRlJHTERGMmhBSWhBTGphdEZRcjZOcTlhUWxQZGJJUy9IeDk3VCtsWnBNTDh1RUFyYXoxCndVamIKLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ3VXalV2WlBKKzdKNXNqSm0KQ0M5aGdBOUNBWWVZMWI3KzVsN3JzQnJBVEkyaFJBTkNBQVE1RU9zandFTVRyQmZieGdnZ0dWNTZqd0RGT2d1MQpHRjhmbEs0cWFPUFc2aWczbFVFUmFUVUNhN0VRbzBaVU1lb09PbVNwY0V4WW1JbFptLzNWT2lqQwotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: usher
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:ca.crt: {}
        f:tls.crt: {}
        f:tls.key: {}
      f:metadata:
        f:labels:
          f:app.kubernetes.io/managed-by: {}
        f:ownerReferences:
          k:{"uid":"8e054a7e-e2a2-4171-861b-40d11267c396"}: {}
      f:type: {}
    manager: usher
    operation: Apply
    time: "2026-12-26T08:41:41Z"
  name: usher-audit-tls
  namespace: usher-system
  ownerReferences:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: usher-gateway
    uid: 8e054a7e-e2a2-4171-861b-40d11267c396
type: kubernetes.io/tls
---
apiVersion: v1
data:
  ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsRENDQVR1Z0F3SUJBZ0lVYk9nUXV6UlppUFRPMWRNaUl0NUtZamM5Y2JRd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0Y0d4MVoybHVjeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXdiSFZuCmFXNXpMV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFRemM0WjgKV2VTR09rak5nRTl1U3JEZW8zRHorcTBCTTU5KzRsYmtRR1RGR1dVQzQwMkJLZjdkK29odml6NXY4aEpOV1ZnaApkUlhIa0QvMFp3NkRNaDZDbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVSDJ3MXVETXBuNGtrVkRvRllndjFLSGlVUXMwd0NnWUlLb1pJemowRUF3SUQKUndBd1JBSWdERWN1cEtCdDRNUXdDS3RBRXRFRC94ZFEvNmZ4dzFpcXorZ1pnYU0xSUg0Q0lENDg4QVQ2T1ZpagpyUDJFTkhTYkFYb1JUK2w1ZFBKL05QYUhRWHo1WUJwVgotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJzRENDQVZXZ0F3SUJBZ0lVUDFveWVieWplbFQzZ1p3dzdUWDZkZTZVaVZJd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0Y0d4MVoybHVjeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Wb1lEekl4TWpZeE1qQXlNRGcwTVRReFdqQVFNUTR3REFZRFZRUUtFd1YxYzJobGNqQlpNQk1HCkJ5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEEwSUFCQjdiQ0JQbFpTVnArYnIxTkR1VmJPVEtsT2pYOTlHQzN3aEoKOHNNWEd3a0l5ei9VNWxXaW1HcnhIb2paR2crbit5SjBnRGJkWWNBUFU3eWZESVVxb1hpamRUQnpNQTRHQTFVZApEd0VCL3dRRUF3SUhnREFUQmdOVkhTVUVEREFLQmdnckJnRUZCUWNEQVRBTUJnTlZIUk1CQWY4RUFqQUFNQjhHCkExVWRJd1FZTUJhQUZCOXNOYmd6S1orSkpGUTZCV0lMOVNoNGxFTE5NQjBHQTFVZEVRUVdNQlNDRWlvdWRYTm8KWlhJdGMzbHpkR1Z0TG5OMll6QUtCZ2dxaGtqT1BRUURBZ05KQURCR0FpRUEreW5tTlBUTVBNS1UxczBCa1Y4LwpDaktHZjBIOFB0a1JpNURLODNrWnpxUUNJUUR3SkpvVTZ5cHdsRm5sUjJaTDZpdGdPQnNTWWF4S2pOaEpJdmlkCkdjK1JTUT09Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ3RWc0RVMEV1SjBhMThJbnMKTmRJVHc5KzJTaG90YXRMdjFEUlBBa0FlWlBDaFJBTkNBQVFlMndnVDVXVWxhZm02OVRRN2xXemt5cFRvMS9mUgpndDhJU2ZMREZ4c0pDTXMvMU9aVm9waHE4UjZJMlJvUHAvc2lkSUEyM1dIQUQxTzhud3lGS3FGNAotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: usher
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:ca.crt: {}
        f:tls.crt: {}
        f:tls.key: {}
      f:metadata:
        f:labels:
          f:app.kubernetes.io/managed-by: {}
        f:ownerReferences:
          k:{"uid":"8e054a7e-e2a2-4171-861b-40d11267c396"}: {}
      f:type: {}
    manager: usher
    operation: Apply
    time: "2026-12-26T08:41:41Z"
  name: usher-plugin-tls
  namespace: usher-system
  ownerReferences:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: usher-gateway
    uid: 8e054a7e-e2a2-4171-861b-40d11267c396
type: kubernetes.io/tls
---
apiVersion: v1
data:
  ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsRENDQVR1Z0F3SUJBZ0lVYk9nUXV6UlppUFRPMWRNaUl0NUtZamM5Y2JRd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0Y0d4MVoybHVjeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXdiSFZuCmFXNXpMV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFRemM0WjgKV2VTR09rak5nRTl1U3JEZW8zRHorcTBCTTU5KzRsYmtRR1RGR1dVQzQwMkJLZjdkK29odml6NXY4aEpOV1ZnaApkUlhIa0QvMFp3NkRNaDZDbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVSDJ3MXVETXBuNGtrVkRvRllndjFLSGlVUXMwd0NnWUlLb1pJemowRUF3SUQKUndBd1JBSWdERWN1cEtCdDRNUXdDS3RBRXRFRC94ZFEvNmZ4dzFpcXorZ1pnYU0xSUg0Q0lENDg4QVQ2T1ZpagpyUDJFTkhTYkFYb1JUK2w1ZFBKL05QYUhRWHo1WUJwVgotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJyekNDQVZXZ0F3SUJBZ0lVSEtraG1tc1E2LzYwZHd5b2hqWFR5allkV0pVd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0Y0d4MVoybHVjeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Wb1lEekl4TWpZeE1qQXlNRGcwTVRReFdqQVFNUTR3REFZRFZRUUtFd1YxYzJobGNqQlpNQk1HCkJ5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEEwSUFCTXB0OTZySU9nM2FLNXQ2eG14Q2twNnRsZVA4eUhwZkJNKysKOFBvak1yRHgxTnBxMVp5bVZVSkpqUEV1MUdMcWIyR0l3c0hNRGVxeUtVL1g3Rjl6SUs2amRUQnpNQTRHQTFVZApEd0VCL3dRRUF3SUhnREFUQmdOVkhTVUVEREFLQmdnckJnRUZCUWNEQVRBTUJnTlZIUk1CQWY4RUFqQUFNQjhHCkExVWRJd1FZTUJhQUZCOXNOYmd6S1orSkpGUTZCV0lMOVNoNGxFTE5NQjBHQTFVZEVRUVdNQlNDRWlvdVoyRnQKWlhNdGNHOXNhV041TG5OMll6QUtCZ2dxaGtqT1BRUURBZ05JQURCRkFpRUF2cGpDRitkWTU4eEw4NFhvbC9SRApTOXloNm1nMDNtTXh4Q1ZBUDA3dFZzd0NJQ2hkdkVjbDJ1VlFiR2xGUnVPZTd6QXdaRFFRUEdOSjJmcHBJNkRHCnRrVHYKLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ1NYemdoc05JSTBjMzROeEcKRE5zeFZvZW9RVU82TXpJK3p3YVJ1cUpuRlIraFJBTkNBQVRLYmZlcXlEb04yaXViZXNac1FwS2VyWlhqL01oNgpYd1RQdnZENkl6S3c4ZFRhYXRXY3BsVkNTWXp4THRSaTZtOWhpTUxCekEzcXNpbFAxK3hmY3lDdQotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
kind: Secret
metadata:
  labels:
    app.kubernetes.io/managed-by: usher
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:ca.crt: {}
        f:tls.crt: {}
        f:tls.key: {}
      f:metadata:
        f:labels:
          f:app.kubernetes.io/managed-by: {}
        f:ownerReferences:
          k:{"uid":"8e054a7e-e2a2-4171-861b-40d11267c396"}: {}
      f:type: {}
    manager: usher
    operation: Apply
    time: "2026-12-26T08:41:41Z"
  name: usher-plugin-tls
  namespace: games-policy
  ownerReferences:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: usher-gateway
    uid: 8e054a7e-e2a2-4171-861b-40d11267c396
type: kubernetes.io/tls
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: usher
  namespace: usher-system
spec:
  acquireTime: "2026-12-26T08:41:40.947361Z"
  holderIdentity: ""
  leaseDurationSeconds: 15
  leaseTransitions: 0
  renewTime: "2026-12-26T08:41:47.062553Z"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  generation: 2
  labels:
    app.kubernetes.io/managed-by: usher
  name: usher-label-guard
  ownerReferences:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: usher-gateway
    uid: 8e054a7e-e2a2-4171-861b-40d11267c396
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - namespaces
      - namespaces/status
      - namespaces/finalize
      scope: '*'
  validations:
  - expression: variables.before == variables.after || size(variables.before) == 0
      || authorizer.group('usher.dev').resource('tenants').name(variables.leaves).check('assign').allowed()
    message: changing or removing the label usher.dev/tenant needs the verb assign
      on the Tenant
    messageExpression: '"changing or removing the label usher.dev/tenant needs the
      verb assign on Tenant \"" + variables.leaves + ''"; ask the platform team'''
    reason: Forbidden
  - expression: variables.before == variables.after || size(variables.after) == 0
      || authorizer.group('usher.dev').resource('tenants').name(variables.joins).check('assign').allowed()
    message: setting the label usher.dev/tenant needs the verb assign on the Tenant
    messageExpression: '"setting the label usher.dev/tenant needs the verb assign
      on Tenant \"" + variables.joins + ''"; ask the platform team'''
    reason: Forbidden
  - expression: request.operation != 'CREATE' || variables.registrar == '' || authorizer.group('usher.dev').resource('tenants').name(variables.registrar).check('assign').allowed()
    message: creating a registration namespace needs the verb assign on the Tenant
    messageExpression: '"creating a registration namespace needs the verb assign on
      Tenant \"" + variables.registrar + ''"; ask the platform team'''
    reason: Forbidden
  variables:
  - expression: '{"games-policy":"games","latecomer-policy":"a-latecomer","usher-system":"platform"}'
    name: registrars0
  - expression: 'oldObject != null && has(oldObject.metadata.labels) && "usher.dev/tenant"
      in oldObject.metadata.labels ? [string(oldObject.metadata.labels["usher.dev/tenant"])]
      : []'
    name: before
  - expression: 'object != null && has(object.metadata.labels) && "usher.dev/tenant"
      in object.metadata.labels ? [string(object.metadata.labels["usher.dev/tenant"])]
      : []'
    name: after
  - expression: variables.before[0]
    name: leaves
  - expression: variables.after[0]
    name: joins
  - expression: 'string(object.metadata.name) in variables.registrars0 ? variables.registrars0[string(object.metadata.name)]
      : '''''
    name: registrar
status: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  generation: 1
  labels:
    app.kubernetes.io/managed-by: usher
  name: usher-label-guard
  ownerReferences:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: usher-gateway
    uid: 8e054a7e-e2a2-4171-861b-40d11267c396
spec:
  policyName: usher-label-guard
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  annotations:
    usher.dev/break-glass: incident
    usher.dev/endpoint: '{"url":"https://${GATEWAY}","caBundle":"LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0YzJWeWRtbHVaeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXpaWEoyCmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsancKcVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kaUIrRDdtV3dtejNCRFhOdWN1V2R3TkxxdThYRktoWU9wVzYyMEIrSQo5NlZGR3AvSDFXR0UvbjRjbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SUQKU1FBd1JnSWhBS0JIaTJmV2lENmtxVW1BMWtUZUZCOVJ0UmdrbW9lSUU0VVpCbzQrTTRXdkFpRUFoNlNFY0R4eApQZW9lbVhPN05CcytYL20yQzFOUVBOanhBVjkrd3AwK3NScz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo="}'
    usher.dev/settings: '{"namespace":"usher-system","tenantLabel":"usher.dev/tenant","gatewayUser":"system:serviceaccount:usher-system:usher"}'
  generation: 1
  labels:
    app.kubernetes.io/managed-by: usher
  name: usher
  ownerReferences:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: usher-gateway
    uid: 8e054a7e-e2a2-4171-861b-40d11267c396
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0YzJWeWRtbHVaeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXpaWEoyCmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsancKcVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kaUIrRDdtV3dtejNCRFhOdWN1V2R3TkxxdThYRktoWU9wVzYyMEIrSQo5NlZGR3AvSDFXR0UvbjRjbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SUQKU1FBd1JnSWhBS0JIaTJmV2lENmtxVW1BMWtUZUZCOVJ0UmdrbW9lSUU0VVpCbzQrTTRXdkFpRUFoNlNFY0R4eApQZW9lbVhPN05CcytYL20yQzFOUVBOanhBVjkrd3AwK3NScz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
    url: https://${GATEWAY}/mutate/fail-open
  failurePolicy: Ignore
  matchPolicy: Equivalent
  name: ignore.bac81e06ec.mutate.usher.dev
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - usher-system
    - key: usher.dev/tenant
      operator: In
      values:
      - games
  objectSelector: {}
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - configmaps
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 30
- admissionReviewVersions:
  - v1
  clientConfig:
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0YzJWeWRtbHVaeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXpaWEoyCmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsancKcVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kaUIrRDdtV3dtejNCRFhOdWN1V2R3TkxxdThYRktoWU9wVzYyMEIrSQo5NlZGR3AvSDFXR0UvbjRjbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SUQKU1FBd1JnSWhBS0JIaTJmV2lENmtxVW1BMWtUZUZCOVJ0UmdrbW9lSUU0VVpCbzQrTTRXdkFpRUFoNlNFY0R4eApQZW9lbVhPN05CcytYL20yQzFOUVBOanhBVjkrd3AwK3NScz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
    url: https://${GATEWAY}/mutate/fail-open
  failurePolicy: Ignore
  matchPolicy: Equivalent
  name: ignore.cluster.mutate.usher.dev
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - usher-system
    - key: usher.dev/tenant
      operator: NotIn
      values:
      - games
  objectSelector: {}
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - configmaps
    scope: '*'
  sideEffects: None
  timeoutSeconds: 12
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  annotations:
    usher.dev/break-glass: incident
    usher.dev/endpoint: '{"url":"https://${GATEWAY}","caBundle":"LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0YzJWeWRtbHVaeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXpaWEoyCmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsancKcVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kaUIrRDdtV3dtejNCRFhOdWN1V2R3TkxxdThYRktoWU9wVzYyMEIrSQo5NlZGR3AvSDFXR0UvbjRjbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SUQKU1FBd1JnSWhBS0JIaTJmV2lENmtxVW1BMWtUZUZCOVJ0UmdrbW9lSUU0VVpCbzQrTTRXdkFpRUFoNlNFY0R4eApQZW9lbVhPN05CcytYL20yQzFOUVBOanhBVjkrd3AwK3NScz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo="}'
    usher.dev/settings: '{"namespace":"usher-system","tenantLabel":"usher.dev/tenant","gatewayUser":"system:serviceaccount:usher-system:usher"}'
  generation: 1
  labels:
    app.kubernetes.io/managed-by: usher
  name: usher
  ownerReferences:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    name: usher-gateway
    uid: 8e054a7e-e2a2-4171-861b-40d11267c396
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0YzJWeWRtbHVaeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXpaWEoyCmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsancKcVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kaUIrRDdtV3dtejNCRFhOdWN1V2R3TkxxdThYRktoWU9wVzYyMEIrSQo5NlZGR3AvSDFXR0UvbjRjbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SUQKU1FBd1JnSWhBS0JIaTJmV2lENmtxVW1BMWtUZUZCOVJ0UmdrbW9lSUU0VVpCbzQrTTRXdkFpRUFoNlNFY0R4eApQZW9lbVhPN05CcytYL20yQzFOUVBOanhBVjkrd3AwK3NScz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
    url: https://${GATEWAY}/validate
  failurePolicy: Fail
  matchConditions:
  - expression: (((request.resource.group + '/' + request.resource.resource + '/'
      + request.?subResource.orValue('') in ["/pods/", "/podtemplates/", "/replicationcontrollers/",
      "apps/daemonsets/", "apps/deployments/", "apps/replicasets/", "apps/statefulsets/",
      "batch/cronjobs/", "batch/jobs/"] && (request.operation in ["CREATE", "UPDATE"]
      && (request.?namespace.orValue('') != '' && !(request.resource.group == '' &&
      request.resource.resource == 'namespaces')))) || (request.resource.group + '/'
      + request.resource.resource + '/' + request.?subResource.orValue('') in ["/pods/ephemeralcontainers"]
      && (request.operation in ["UPDATE"] && (request.?namespace.orValue('') != ''
      && !(request.resource.group == '' && request.resource.resource == 'namespaces')))))
      || ((request.resource.group + '/' + request.resource.resource + '/' + request.?subResource.orValue('')
      in ["/configmaps/"] && (request.operation in ["CREATE"] && (request.?namespace.orValue('')
      != '' && !(request.resource.group == '' && request.resource.resource == 'namespaces'))))
      && !("system:nodes" in request.userInfo.?groups.orValue([]))))
    name: wanted
  matchPolicy: Equivalent
  name: fail.67e8bb103b.validate.usher.dev
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - usher-system
    - key: usher.dev/tenant
      operator: In
      values:
      - games
  objectSelector: {}
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - configmaps
    scope: Namespaced
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - pods
    - podtemplates
    - replicationcontrollers
    scope: Namespaced
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - pods/ephemeralcontainers
    scope: Namespaced
  - apiGroups:
    - apps
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - daemonsets
    - deployments
    - replicasets
    - statefulsets
    scope: Namespaced
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - cronjobs
    - jobs
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 12
- admissionReviewVersions:
  - v1
  clientConfig:
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0YzJWeWRtbHVaeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXpaWEoyCmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsancKcVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kaUIrRDdtV3dtejNCRFhOdWN1V2R3TkxxdThYRktoWU9wVzYyMEIrSQo5NlZGR3AvSDFXR0UvbjRjbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SUQKU1FBd1JnSWhBS0JIaTJmV2lENmtxVW1BMWtUZUZCOVJ0UmdrbW9lSUU0VVpCbzQrTTRXdkFpRUFoNlNFY0R4eApQZW9lbVhPN05CcytYL20yQzFOUVBOanhBVjkrd3AwK3NScz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
    url: https://${GATEWAY}/validate/fail-open
  failurePolicy: Ignore
  matchConditions:
  - expression: '!((request.resource.group + ''/'' + request.resource.resource in
      ["/secrets"] && request.?name.orValue('''') in ["usher-plugin-tls"] && request.userInfo.?username.orValue('''')
      in ["system:serviceaccount:usher-system:usher"]))'
    name: recoverable
  - expression: (((request.resource.group + '/' + request.resource.resource + '/'
      + request.?subResource.orValue('') in ["/namespaces/status"] && (request.operation
      in ["UPDATE"] && !((request.?namespace.orValue('') != '' && !(request.resource.group
      == '' && request.resource.resource == 'namespaces'))))) || (request.resource.group
      + '/' + request.resource.resource + '/' + request.?subResource.orValue('') in
      ["/secrets/"] && (request.operation in ["CREATE"] && (request.?namespace.orValue('')
      != '' && !(request.resource.group == '' && request.resource.resource == 'namespaces')))))
      || ((request.resource.group + '/' + request.resource.resource + '/' + request.?subResource.orValue('')
      in ["/configmaps/"] && (request.operation in ["UPDATE"] && (request.?namespace.orValue('')
      != '' && !(request.resource.group == '' && request.resource.resource == 'namespaces'))))
      && !(("system:nodes" in request.userInfo.?groups.orValue([]) || (request.operation
      in ["UPDATE"] && ((request.userInfo.?username.orValue('') in ["system:kube-controller-manager"]
      || request.userInfo.?username.orValue('').startsWith("system:serviceaccount:kube-system:"))
      && oldObject != null && oldObject.?metadata.?deletionTimestamp.hasValue()))))))
    name: wanted
  matchPolicy: Equivalent
  name: ignore.67e8bb103b.validate.usher.dev
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - usher-system
    - key: usher.dev/tenant
      operator: In
      values:
      - games
  objectSelector: {}
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - configmaps
    scope: Namespaced
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - namespaces/status
    scope: Cluster
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - secrets
    scope: Namespaced
  sideEffects: None
  timeoutSeconds: 12
- admissionReviewVersions:
  - v1
  clientConfig:
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0YzJWeWRtbHVaeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXpaWEoyCmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsancKcVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kaUIrRDdtV3dtejNCRFhOdWN1V2R3TkxxdThYRktoWU9wVzYyMEIrSQo5NlZGR3AvSDFXR0UvbjRjbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SUQKU1FBd1JnSWhBS0JIaTJmV2lENmtxVW1BMWtUZUZCOVJ0UmdrbW9lSUU0VVpCbzQrTTRXdkFpRUFoNlNFY0R4eApQZW9lbVhPN05CcytYL20yQzFOUVBOanhBVjkrd3AwK3NScz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
    url: https://${GATEWAY}/validate
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: fail.cluster.validate.usher.dev
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - usher-system
    - key: usher.dev/tenant
      operator: NotIn
      values:
      - games
  objectSelector: {}
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - pods
    scope: Namespaced
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - pods/ephemeralcontainers
    scope: '*'
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - podtemplates
    - replicationcontrollers
    scope: '*'
  - apiGroups:
    - apps
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - daemonsets
    - deployments
    - replicasets
    - statefulsets
    scope: '*'
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - cronjobs
    - jobs
    scope: '*'
  sideEffects: None
  timeoutSeconds: 12
- admissionReviewVersions:
  - v1
  clientConfig:
    caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJsakNDQVR1Z0F3SUJBZ0lVSU9NbUxQYTZDeEo2aUt4ZkpkWEZnQTllYkowd0NnWUlLb1pJemowRUF3SXcKSmpFa01DSUdBMVVFQXd3YmRYTm9aWEl0YzJWeWRtbHVaeTFqWVVBeE56azRNamMwTlRBd01DQVhEVEkyTVRJeQpOakE0TXpFME1Gb1lEekl5TWpZeE1UQTRNRGcwTVRRd1dqQW1NU1F3SWdZRFZRUUREQnQxYzJobGNpMXpaWEoyCmFXNW5MV05oUURFM09UZ3lOelExTURBd1dUQVRCZ2NxaGtqT1BRSUJCZ2dxaGtqT1BRTUJCd05DQUFSc2NsancKcVBCNGh0QjNiZmc0aTRMdzAwdmdOYW9kaUIrRDdtV3dtejNCRFhOdWN1V2R3TkxxdThYRktoWU9wVzYyMEIrSQo5NlZGR3AvSDFXR0UvbjRjbzBVd1F6QU9CZ05WSFE4QkFmOEVCQU1DQWdRd0VnWURWUjBUQVFIL0JBZ3dCZ0VCCi93SUJBREFkQmdOVkhRNEVGZ1FVcnZvTnZ4NzhwSnp1dWEvaHYyRnB4ejBndkNNd0NnWUlLb1pJemowRUF3SUQKU1FBd1JnSWhBS0JIaTJmV2lENmtxVW1BMWtUZUZCOVJ0UmdrbW9lSUU0VVpCbzQrTTRXdkFpRUFoNlNFY0R4eApQZW9lbVhPN05CcytYL20yQzFOUVBOanhBVjkrd3AwK3NScz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
    url: https://${GATEWAY}/validate/fail-open
  failurePolicy: Ignore
  matchConditions:
  - expression: '!((request.resource.group + ''/'' + request.resource.resource in
      ["/secrets"] && request.?name.orValue('''') in ["usher-plugin-tls"] && request.userInfo.?username.orValue('''')
      in ["system:serviceaccount:usher-system:usher"]))'
    name: recoverable
  matchPolicy: Equivalent
  name: ignore.cluster.validate.usher.dev
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - usher-system
    - key: usher.dev/tenant
      operator: NotIn
      values:
      - games
  objectSelector: {}
  rules:
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - namespaces/status
    scope: '*'
  - apiGroups:
    - ""
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - secrets
    scope: '*'
  sideEffects: None
  timeoutSeconds: 12
