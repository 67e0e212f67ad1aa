exitCode: 1
output:
  findings:
  - apiVersion: v1
    field: metadata.labels[owner]
    fix: add the label owner
    kind: ConfigMap
    message: the label owner is required
    mode: Enforce
    name: legacy
    namespace: games
    result: fail
    rule: required
    validator: games/lenient
  format: usher.dev/audit/v1
  gaps:
  - failed: false
    reason: any string
    subject: games/not-granted
  - failed: false
    reason: any string
    subject: platform/namespaces
  summary:
    checked: 1
    error: 0
    fail: 1
    objects: 5
    warn: 0
