# What users applied last, once the plugin at ${SILENT} had stopped.
# The plugin would refuse this, but cannot be asked.
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: on-trial, namespace: games-policy}
spec:
  backend: {address: "${SILENT}", tls: {mode: Plaintext}}
  check: keys
  params: {max: -2}
  failurePolicy: Fail
  timeout: 10s
  match:
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {case: trial-edit}}
---
apiVersion: usher.dev/v1alpha1
kind: Session
metadata: {name: watch, namespace: games-policy}
spec: {purpose: Watch, seconds: 300, secretHash: "abababababababababababababababababababababababababababababababab"}
