name: at the limit
params: {maxPorts: 1}
object: {apiVersion: agones.dev/v1, kind: GameServer, spec: {ports: [{}]}}
want: {verdict: Pass}
---
name: above the limit
params: {maxPorts: 1}
object: {apiVersion: agones.dev/v1, kind: GameServer, spec: {ports: [{}, {}]}}
want:
  verdict: Deny
  violations: [{field: spec.ports, message: 2 ports are above the limit of 1}]
