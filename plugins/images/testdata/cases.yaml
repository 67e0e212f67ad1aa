name: a prefix ends on a path boundary
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "registry.example.com/team/app"
      - image: "registry.example.com/team"
      - image: "registry.example.com/team-evil/app"
      - image: "registry.example.com.evil.io/team/app"
      - image: "registry.example.com:5000/team/app"
      - image: "evil.io/registry.example.com/team/app"
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.containers[2].image"}
    - {rule: registry, field: "spec.containers[3].image"}
    - {rule: registry, field: "spec.containers[4].image"}
    - {rule: registry, field: "spec.containers[5].image"}
---
name: a registry ends on a boundary, and has no case
params: {allowedRegistries: [Registry.Example.com/]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "REGISTRY.example.com/app"
      - image: "registry.example.com.evil.io/app"
      - image: "registry.example.com"
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.containers[1].image"}
    - {rule: registry, field: "spec.containers[2].image"}
---
name: short names are Docker Hub's
params: {allowedRegistries: [index.docker.io/library]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "nginx"
      - image: "docker.io/nginx"
      - image: "library/nginx:1"
      - image: "someone/nginx"
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.containers[3].image"}
---
name: all of Docker Hub, and a local registry
params: {allowedRegistries: [docker.io, "localhost:5000"]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "nginx"
      - image: "someone/app"
      - image: "localhost:5000/app"
      - image: "localhost/app"
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.containers[3].image", message: 'localhost/app is not from docker.io or localhost:5000'}
---
name: an allowed image is no prefix, and its tag narrows it
params: {allowedImages: [redis, "nginx:1.27"]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "redis:7"
      - image: "nginx:1.27"
      - image: "nginx:1.28"
      - image: "docker.io/library/redis/evil"
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.containers[2].image"}
    - {rule: registry, field: "spec.containers[3].image"}
---
name: an allowed image still obeys the tag rule
params: {allowedImages: [redis], forbiddenTags: [latest]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "redis"
want:
  verdict: Deny
  violations:
    - {rule: tag, field: "spec.containers[0].image"}
---
name: an exempt image obeys no rule
params: {allowedRegistries: [a.io], requireDigest: true, exemptImages: [busybox, b.io/tools/*]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "busybox"
      - image: "b.io/tools/x"
      - image: "b.io/tools-evil/x"
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.containers[2].image"}
    - {rule: digest, field: "spec.containers[2].image"}
---
name: a digest alone is not latest
params: {forbiddenTags: [latest]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "app@sha256:abababababababababababababababababababababababababababababababab"
      - image: "app:latest@sha256:abababababababababababababababababababababababababababababababab"
      - image: "host:5000/app"
want:
  verdict: Deny
  violations:
    - {rule: tag, field: "spec.containers[1].image"}
    - {rule: tag, field: "spec.containers[2].image"}
---
name: an image that does not parse is denied
params: {exemptImages: [docker.io/*]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: ""
      - image: "Nginx"
      - image: " nginx"
      - image: "app@sha256:abc"
want:
  verdict: Deny
  violations:
    - {rule: reference, field: "spec.containers[0].image"}
    - {rule: reference, field: "spec.containers[1].image"}
    - {rule: reference, field: "spec.containers[2].image"}
    - {rule: reference, field: "spec.containers[3].image"}
---
name: every place in a pod
params: {allowedRegistries: [registry.example.com/team]}
subResource: ephemeralcontainers
object:
  apiVersion: v1
  kind: Pod
  spec:
    initContainers: [{image: a}]
    ephemeralContainers: [{image: a}]
    volumes: [{emptyDir: {}}, {image: {reference: a}}]
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.initContainers[0].image"}
    - {rule: registry, field: "spec.ephemeralContainers[0].image"}
    - {rule: registry, field: "spec.volumes[1].image.reference"}
---
name: a field in another case masks nothing
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: v1
  kind: Pod
  spec: {containers: [{image: nginx, imagE: registry.example.com/team/a, Image: registry.example.com/team/a}]}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.containers[0].image"}
---
name: Deployment
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: apps/v1
  kind: Deployment
  spec: {template: {spec: {containers: [{image: nginx}]}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.containers[0].image"}
---
name: ReplicaSet
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: apps/v1
  kind: ReplicaSet
  spec: {template: {spec: {containers: [{image: nginx}]}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.containers[0].image"}
---
name: StatefulSet
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: apps/v1
  kind: StatefulSet
  spec: {template: {spec: {containers: [{image: nginx}]}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.containers[0].image"}
---
name: DaemonSet
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: apps/v1
  kind: DaemonSet
  spec: {template: {spec: {containers: [{image: nginx}]}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.containers[0].image"}
---
name: Job
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: batch/v1
  kind: Job
  spec: {template: {spec: {containers: [{image: nginx}]}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.containers[0].image"}
---
name: ReplicationController
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: v1
  kind: ReplicationController
  spec: {template: {spec: {containers: [{image: nginx}]}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.containers[0].image"}
---
name: PodTemplate
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: v1
  kind: PodTemplate
  template: {spec: {containers: [{image: nginx}]}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "template.spec.containers[0].image"}
---
name: CronJob
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: batch/v1
  kind: CronJob
  spec: {jobTemplate: {spec: {template: {spec: {containers: [{image: nginx}]}}}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.jobTemplate.spec.template.spec.containers[0].image"}
---
name: GameServer
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: agones.dev/v1
  kind: GameServer
  spec: {template: {spec: {containers: [{image: nginx}]}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.containers[0].image"}
---
name: Fleet
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: agones.dev/v1
  kind: Fleet
  spec: {template: {spec: {template: {spec: {containers: [{image: nginx}]}}}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.template.spec.containers[0].image"}
---
name: Rollout
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  spec: {template: {spec: {containers: [{image: nginx}]}}}
want:
  verdict: Deny
  violations:
    - {rule: registry, field: "spec.template.spec.containers[0].image"}
---
name: a path that repeats a known one reports once
params: {requireDigest: true, podSpecPaths: [spec]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "a"
want:
  verdict: Deny
  violations:
    - {rule: digest, field: "spec.containers[0].image"}
---
name: a custom resource whose template is no pod
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: example.com/v1
  kind: Page
  spec: {template: hello}
want: {verdict: NotApplicable}
---
name: a known kind whose template is no pod
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: agones.dev/v1
  kind: GameServer
  spec: {template: hello}
want: {verdict: Error, error: 'spec.template is neither'}
---
name: containers of the wrong type
params: {allowedRegistries: [registry.example.com/team]}
object:
  apiVersion: example.com/v1
  kind: App
  spec: {template: {spec: {containers: nginx}}}
want: {verdict: Error, error: 'cannot read spec.template.spec'}
---
name: an image path that holds no string
params: {imagePaths: [spec.image]}
object:
  apiVersion: example.com/v1
  kind: App
  spec: {image: {name: a}}
want: {verdict: Error, error: 'spec.image is not a string'}
---
name: parameters with a scheme
params: {allowedRegistries: ["https://a.io"]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "a"
want: {verdict: Error, error: 'params.allowedRegistries[0]: "https://a.io" is not a registry'}
---
name: parameters with no host
params: {allowedRegistries: [a.io, team]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "a"
want: {verdict: Error, error: 'params.allowedRegistries[1]: "team" names no registry'}
---
name: parameters with an empty list
params: {allowedRegistries: []}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "a"
want: {verdict: Error, error: 'params.allowedRegistries: is empty'}
---
name: parameters with a colon in a tag
params: {forbiddenTags: [":latest"]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "a"
want: {verdict: Error, error: 'params.forbiddenTags[0]'}
---
name: parameters with a broken path
params: {imagePaths: ["a[0"]}
object:
  apiVersion: v1
  kind: Pod
  spec:
    containers:
      - image: "a"
want: {verdict: Error, error: 'params.imagePaths[0]'}
