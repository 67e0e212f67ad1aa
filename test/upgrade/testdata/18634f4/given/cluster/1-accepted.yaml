# What users applied first. The order is the order of creation, which settles conflicts.
{apiVersion: v1, kind: Namespace, metadata: {name: games-policy}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: latecomer-policy}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: arcade, labels: {usher.dev/tenant: games}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: lobby, labels: {usher.dev/tenant: games}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: puzzles, labels: {usher.dev/tenant: games}}}
---
# It is older than the validators that would refuse it.
{apiVersion: v1, kind: ConfigMap, metadata: {name: legacy, namespace: games, labels: {case: legacy}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: platform}
spec:
  contact: platform@example.com
  registrationNamespaces: [usher-system]
  scope: {cluster: true}
  allow: {failClosed: true, mutation: true, secrets: true}
  limits: {timeout: 20s}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  contact: "#games"
  registrationNamespaces: [games-policy]
  scope: {labelValues: [games]}
  allow: {failClosed: true, mutation: true, tunnel: true, plaintext: true, addresses: ["127.0.0.1:*"], resources: [limitranges]}
  limits: {validators: 30, rules: 60, timeout: 20s, concurrency: 32, bytes: 16Mi}
---
# A stock check that fails closed, over pods and the workloads that make them.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: images, namespace: usher-system}
spec:
  check: images
  params: {allowedRegistries: [registry.example.com]}
  failurePolicy: Fail
  timeout: 10s
  match:
    workloads: true
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE], scope: Namespaced}]
    namespaceSelector: {matchLabels: {usher.dev/tenant: games}}
    conditions: [{name: not-static, expression: "!object.metadata.name.startsWith('static-')"}]
---
# Its decisions are redacted.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: secrets, namespace: usher-system}
spec:
  check: labels
  params: {required: [{key: owner}]}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: secret}}
---
# It covers a subresource.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: namespaces, namespace: usher-system}
spec:
  check: labels
  params: {required: [{key: owner}]}
  mode: Audit
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [namespaces/status], operations: [UPDATE]}]
---
# A stock mutation.
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {name: tier, namespace: usher-system}
spec:
  check: defaults
  params: {labels: {tier: standard}}
  order: 5
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: mutated}}
---
# The release's plugin, over mutual TLS.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: keys, namespace: games-policy}
spec:
  backend: {address: "${PLUGIN}"}
  check: keys
  params: {max: 1}
  failurePolicy: Fail
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: plugin}}
    fields: [{path: data, when: Present}]
---
# A mutation of that plugin.
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {name: stamp, namespace: games-policy}
spec:
  backend: {address: "${PLUGIN}"}
  check: stamp
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: mutated}}
---
# It only warns.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: advisory, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  mode: Warn
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: warned}}
---
# It lets an update keep its violations.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: lenient, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  existingViolations: Allow
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]
    objectSelector: {matchLabels: {case: legacy}}
---
# An Exemption relaxes it.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: exempted, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: exempted}}
---
# A BreakGlass relaxes it.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: relaxed, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: relaxed}}
---
# The second file breaks its spec.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: broken, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: broken}}
---
# The second file breaks its spec, and changes its order.
apiVersion: usher.dev/v1alpha1
kind: Mutator
metadata: {name: broken-mutator, namespace: games-policy}
spec:
  check: defaults
  params: {labels: {accepted: "yes"}}
  order: 1
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: mutated}}
---
# The second file gives it parameters that its plugin refuses.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: refused, namespace: games-policy}
spec:
  backend: {address: "${SILENT}", tls: {mode: Plaintext}}
  check: keys
  params: {max: 1}
  failurePolicy: Fail
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: refused-accepted}}
---
# The third file edits it while its plugin is silent.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: on-trial, namespace: games-policy}
spec:
  backend: {address: "${SILENT}", tls: {mode: Plaintext}}
  check: keys
  params: {max: 1}
  failurePolicy: Fail
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: trial-accepted}}
---
# Its calls fail until it is Degraded.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: degraded, namespace: games-policy}
spec:
  backend: {address: "${PLUGIN}"}
  check: errs
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: degraded}}
---
# Its rollout is stored in the second step.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: rolling, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  rollout: {steps: [{percent: 0, for: 1s}, {percent: 50, for: 8760h}]}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: rolling}}
---
# Its first step ends between the two releases.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: due, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  rollout: {steps: [{percent: 0, for: 1h}, {percent: 0}]}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: due}}
---
# Its rollout halts, and so outlasts its first step.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: halted, namespace: games-policy}
spec:
  check: labels
  params: {required: [{key: owner}]}
  rollout: {steps: [{percent: 0, for: 1h}], haltAbovePercent: 10}
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: halted}}
---
apiVersion: usher.dev/v1alpha1
kind: Exemption
metadata: {name: migration, namespace: games-policy}
spec:
  validators: [exempted]
  match: {namespaces: [games], names: ["old-*"], objectSelector: {matchLabels: {case: exempted}}, users: [admin], groups: [migrators]}
  reason: They move next quarter.
  expiresAt: "2200-01-01T00:00:00Z"
---
apiVersion: usher.dev/v1alpha1
kind: BreakGlass
metadata: {name: incident}
spec:
  target: {validator: games/relaxed}
  reason: It blocks a fix.
  requestedBy: admin
  expiresAt: "2200-01-01T00:00:00Z"
