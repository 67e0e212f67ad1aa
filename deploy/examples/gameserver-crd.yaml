# A stand-in for Agones' GameServer, with only the fields that the examples use.
# Do not apply it to a cluster that runs Agones.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gameservers.agones.dev
spec:
  group: agones.dev
  scope: Namespaced
  names: {kind: GameServer, plural: gameservers, singular: gameserver, shortNames: [gs]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: GameServer is one process that players connect to.
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                container:
                  description: The container that runs the game.
                  type: string
                ports:
                  description: The ports that players connect to.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name: {type: string}
                      portPolicy: {type: string, enum: [Dynamic, Static, Passthrough, None]}
                      containerPort: {type: integer}
                      hostPort: {type: integer}
                template:
                  description: The template of the Pod.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
