apiVersion: v1
kind: Pod
metadata: {name: cache}
spec:
  containers: [{name: main, image: "redis:8"}]
