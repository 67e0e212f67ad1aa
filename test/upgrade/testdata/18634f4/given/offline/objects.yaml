apiVersion: v1
kind: Pod
metadata: {name: cache, namespace: games}
spec:
  containers: [{name: main, image: "redis:8"}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: games, labels: {case: mutated}}
data: {a: x, b: x}
