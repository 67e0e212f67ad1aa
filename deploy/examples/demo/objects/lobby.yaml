apiVersion: agones.dev/v1
kind: GameServer
metadata: {name: lobby, namespace: games}
spec:
  ports:
    - {name: game, portPolicy: Dynamic, containerPort: 7654}
  template:
    spec:
      containers:
        - {name: game, image: "registry.example.com/games/lobby:1.4"}
