name: unknown fields and large integers survive, and Agones learns its container
params: {containers: [{name: logs, image: logs}]}
object:
  apiVersion: agones.dev/v1
  kind: GameServer
  spec:
    counters: {rooms: {capacity: 9223372036854775807}}
    template: {spec: {future: true, containers: [{name: game, future: 1}]}}
want:
  verdict: Pass
  object:
    apiVersion: agones.dev/v1
    kind: GameServer
    spec:
      container: game
      counters: {rooms: {capacity: 9223372036854775807}}
      template: {spec: {future: true, containers: [{name: game, future: 1}, {name: logs, image: logs, resources: {}}]}}
---
name: a name that is taken in either list is left alone
params: {containers: [{name: logs, image: logs}]}
object:
  apiVersion: v1
  kind: Pod
  spec: {initContainers: [{name: logs}], containers: [{name: app}]}
want: {verdict: Pass}
---
name: init containers keep their order
params: {initContainers: [{name: a, image: a}, {name: b, image: b}]}
object:
  apiVersion: v1
  kind: Pod
  spec: {initContainers: null}
want:
  verdict: Pass
  object:
    apiVersion: v1
    kind: Pod
    spec: {initContainers: [{name: a, image: a, resources: {}}, {name: b, image: b, resources: {}}]}
---
name: an existing Pod
params: {containers: [{name: logs, image: logs}]}
oldObject: {apiVersion: v1, kind: Pod}
object:
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: app}]}
want: {verdict: NotApplicable}
---
name: an existing Job
params: {containers: [{name: logs, image: logs}]}
oldObject: {apiVersion: batch/v1, kind: Job}
object:
  apiVersion: batch/v1
  kind: Job
  spec: {template: {spec: {containers: [{name: app}]}}}
want: {verdict: NotApplicable}
---
name: an existing Deployment
params: {containers: [{name: logs, image: logs}]}
oldObject: {apiVersion: apps/v1, kind: Deployment}
object:
  apiVersion: apps/v1
  kind: Deployment
  spec: {template: {spec: {containers: [{name: app}]}}}
want:
  verdict: Pass
  object:
    apiVersion: apps/v1
    kind: Deployment
    spec: {template: {spec: {containers: [{name: app}, {name: logs, image: logs, resources: {}}]}}}
---
name: a Deployment's ReplicaSet
params: {containers: [{name: logs, image: logs}]}
object:
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {ownerReferences: [{kind: Deployment, controller: true}]}
  spec: {template: {spec: {containers: [{name: app}]}}}
want: {verdict: NotApplicable}
---
name: a ReplicaSet's Pod
params: {containers: [{name: logs, image: logs}]}
object:
  apiVersion: v1
  kind: Pod
  metadata: {ownerReferences: [{controller: true}]}
  spec: {}
want:
  verdict: Pass
  object:
    apiVersion: v1
    kind: Pod
    metadata: {ownerReferences: [{controller: true}]}
    spec: {containers: [{name: logs, image: logs, resources: {}}]}
---
name: a misspelt container field
params: {containers: [{name: a, image: a, Env: []}]}
object:
  apiVersion: v1
  kind: Pod
  spec: {}
want: {verdict: Error, error: 'params.containers[0].Env: unknown parameter: did you mean env?'}
---
name: one name twice
params: {containers: [{name: a, image: a}], initContainers: [{name: a, image: a}]}
object:
  apiVersion: v1
  kind: Pod
  spec: {}
want: {verdict: Error, error: 'params.initContainers[0].name'}
---
name: nothing to inject
object:
  apiVersion: v1
  kind: Pod
  spec: {}
want: {verdict: Error, error: 'nothing to inject'}
