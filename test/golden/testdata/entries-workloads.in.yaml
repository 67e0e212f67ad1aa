# match.workloads extends a rule for pods to all that holds a pod template, and to ephemeral
# containers.
#
# show: entries
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  allow: {failClosed: true}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: baseline}
spec:
  check: podsecurity
  params: {level: baseline}
  failurePolicy: Fail
  match:
    workloads: true
    rules:
      - {apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}
