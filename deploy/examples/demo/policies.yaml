# The platform's rules hold in every namespace.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: images, namespace: platform-policy}
spec:
  check: images
  params: {allowedRegistries: [registry.example.com]}
  match:
    workloads: true
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
      - {apiGroups: [agones.dev], apiVersions: [v1], resources: [gameservers], operations: [CREATE, UPDATE]}
  failurePolicy: Fail
  timeout: 3s
---
# A rule on trial: it is only counted.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: digests, namespace: platform-policy}
spec:
  check: images
  params: {requireDigest: true}
  match:
    workloads: true
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  mode: Audit
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata: {name: legacy, namespace: platform-policy}
spec:
  validators: [images]
  match: {namespaces: [games], names: ["legacy-*"]}
  reason: moving to the new registry
  expiresAt: "2099-01-01T00:00:00Z"
---
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {name: environment, namespace: platform-policy}
spec:
  check: defaults
  params: {labels: {environment: demo}}
  match:
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
---
# The games team uses two stock checks and a plugin of its own.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: agones, namespace: games-policy}
spec:
  check: agones
  match:
    rules:
      - {apiGroups: [agones.dev], apiVersions: [v1], resources: [gameservers], operations: [CREATE, UPDATE]}
  failurePolicy: Fail
  timeout: 3s
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: owner, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  match:
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  mode: Warn
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: ports, namespace: games-policy}
spec:
  backend: {address: "127.0.0.1:9001", tls: {mode: Plaintext}}
  check: ports
  params: {maxPorts: 2}
  match:
    rules:
      - {apiGroups: [agones.dev], apiVersions: [v1], resources: [gameservers], operations: [CREATE, UPDATE]}
  timeout: 3s
---
# The payments team's plugin misbehaves. This check never answers in time.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: ledger, namespace: payments-policy}
spec:
  backend: {address: "127.0.0.1:9002", tls: {mode: Plaintext}}
  check: flaky
  params: {minDelayMillis: 5000}
  match:
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}
  failurePolicy: Ignore
  timeout: 500ms
---
# This one is slow, and fails one call in five.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: fraud, namespace: payments-policy}
spec:
  backend: {address: "127.0.0.1:9002", tls: {mode: Plaintext}}
  check: flaky
  params: {minDelayMillis: 50, jitterMillis: 400, errorPercent: 20}
  match:
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  failurePolicy: Fail
