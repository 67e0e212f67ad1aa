# Denied by policy.yaml, and allowed by policy-v2.yaml.
apiVersion: agones.dev/v1
kind: GameServer
metadata: {name: ap-arena, namespace: studio, labels: {debug: "true"}}
spec:
  container: game
  template:
    spec:
      containers:
        - {name: game, image: "mirror.example.com/arena:2.0"}
---
apiVersion: v1
kind: Pod
metadata: {name: ap-arena, namespace: studio, labels: {debug: "true"}}
spec:
  containers:
    - {name: game, image: "mirror.example.com/arena:2.0"}
