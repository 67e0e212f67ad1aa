# A status warns of what the owner is likely to expect and not get.
#
# show: statuses
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: never-sent}
spec:
  check: naming
  params: {maxLength: 20}
  match:
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [events, pods/eviction, namespaces], operations: [CREATE]}
      - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases], operations: [CREATE]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: not-served}
spec:
  check: naming
  params: {maxLength: 20}
  match:
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [deployments], operations: [CREATE]}
      - {apiGroups: [""], apiVersions: ["*"], resources: [configmap], operations: [CREATE]}
      - {apiGroups: [""], apiVersions: [v2], resources: [pods], operations: [CREATE]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: no-namespace}
spec:
  check: naming
  params: {maxLength: 20}
  match:
    namespaceSelector: {matchLabels: {stage: live}}
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: debug-containers}
spec:
  check: podsecurity
  params: {level: baseline}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: idle-rollout}
spec:
  check: naming
  params: {maxLength: 20}
  mode: Warn
  rollout: {steps: [{percent: 10}]}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: slow}
spec:
  check: naming
  params: {maxLength: 20}
  timeout: 3s
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
--- # Then the Tenant's limit on time falls below a timeout that was accepted.
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  limits: {timeout: 2s}
