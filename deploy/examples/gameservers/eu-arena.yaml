# Allowed by policy.yaml, and denied by policy-v2.yaml.
apiVersion: agones.dev/v1
kind: GameServer
metadata: {name: eu-arena, namespace: studio, labels: {internal.example.com/tier: gold}}
spec:
  container: game
  template:
    spec:
      containers:
        - {name: game, image: "registry.example.com/arena:2.0"}
---
apiVersion: v1
kind: Pod
metadata: {name: eu-arena, namespace: studio, labels: {internal.example.com/tier: gold}}
spec:
  containers:
    - {name: game, image: "registry.example.com/arena:2.0"}
