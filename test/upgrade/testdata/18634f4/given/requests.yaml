# Writes to the restored cluster. Their answers, and the decisions that they leave, are captured.
- about: a stock check denies
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: Pod, metadata: {name: cache, namespace: games}, spec: {containers: [{name: main, image: "redis:8"}]}}'
- about: a stock check allows
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: games}, spec: {containers: [{name: main, image: "registry.example.com/web:1"}]}}'
- about: a condition skips
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: Pod, metadata: {name: static-cache, namespace: games}, spec: {containers: [{name: main, image: "redis:8"}]}}'
- about: a workload is denied
  kubectl: create deployment cache -n games --image=redis:8 --dry-run=server
- about: a Secret is denied
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: Secret, metadata: {name: token, namespace: games, labels: {case: secret}}}'
- about: mode Audit sees a subresource
  kubectl: patch namespace games --subresource=status --type=merge -p {} --dry-run=server
- about: the plugin denies
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: two-keys, namespace: games, labels: {case: plugin}}, data: {a: x, b: x}}'
- about: mutators patch, one by its accepted spec
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: mutated, namespace: games, labels: {case: mutated}}}'
- about: mode Warn warns
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: warned, namespace: games, labels: {case: warned}}}'
- about: an old violation is excused
  kubectl: label configmap legacy -n games touched=yes --dry-run=server
- about: an Exemption applies
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: old-map, namespace: games, labels: {case: exempted}}}'
- about: an expired Exemption does not
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: new-map, namespace: games, labels: {case: exempted}}}'
- about: a BreakGlass applies
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: relaxed, namespace: games, labels: {case: relaxed}}}'
- about: the spec before a broken edit is in force
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: broken, namespace: games, labels: {case: broken}}}'
- about: the spec before refused parameters is in force
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: refused-accepted, namespace: games, labels: {case: refused-accepted}}}'
- about: refused parameters are not
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: refused-edit, namespace: games, labels: {case: refused-edit}}}'
- about: an edit on trial is in force
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: trial-edit, namespace: games, labels: {case: trial-edit}}}'
- about: the spec before it is not
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: trial-accepted, namespace: games, labels: {case: trial-accepted}}}'
- about: an error fails open
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: fail, namespace: games, labels: {case: degraded}}}'
- about: a rollout keeps its namespaces, here games
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: rolling, namespace: games, labels: {case: rolling}}}'
- about: a rollout keeps its namespaces, here arcade
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: rolling, namespace: arcade, labels: {case: rolling}}}'
- about: a rollout keeps its namespaces, here lobby
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: rolling, namespace: lobby, labels: {case: rolling}}}'
- about: a rollout keeps its namespaces, here puzzles
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: rolling, namespace: puzzles, labels: {case: rolling}}}'
- about: a halted rollout stays in its step
  kubectl: create --dry-run=server
  stdin: '{apiVersion: v1, kind: ConfigMap, metadata: {name: halted, namespace: games, labels: {case: halted}}}'
