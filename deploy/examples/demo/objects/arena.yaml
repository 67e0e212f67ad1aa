apiVersion: agones.dev/v1
kind: GameServer
metadata: {name: arena, namespace: games}
spec:
  ports:
    - {name: game, portPolicy: Dynamic, containerPort: 7654, hostPort: 7777}
    - {name: voice, portPolicy: Static, hostPort: 7778}
  template:
    spec:
      containers:
        - {name: game, image: "registry.example.com/games/arena:2.0"}
        - {name: cache, image: redis}
