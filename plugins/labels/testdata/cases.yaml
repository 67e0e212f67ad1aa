name: a pattern covers the whole value
params: {required: [{key: a, pattern: x|y}, {key: b, pattern: x|y}]}
object: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: xy, b: x}}}
want:
  verdict: Deny
  violations:
    - {rule: pattern, field: "metadata.labels[a]"}
---
name: an empty value is present
params: {required: [{key: a}]}
object: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: ""}}}
want: {verdict: Pass}
---
name: a label is not an annotation
params: {target: Annotations, required: [{key: a}]}
object: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: b}}}
want:
  verdict: Deny
  violations:
    - {rule: required, field: "metadata.annotations[a]", message: 'the annotation a is required'}
---
name: a dot in a key is only a dot
params: {forbidden: [a.b, "*/debug"]}
object: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {axb: v, a.b.c: v, x.io/debug: v}}}
want:
  verdict: Deny
  violations:
    - {rule: forbidden, field: "metadata.labels[x.io/debug]"}
---
name: an immutable key may be added but not removed
params: {immutable: ["*"]}
oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {kept: v, gone: v}}}
object: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {kept: v, new: v}}}
want:
  verdict: Deny
  violations:
    - {rule: immutable, field: "metadata.labels[gone]", message: 'the label gone cannot be removed'}
---
name: pod templates on request
params: {podTemplates: true, required: [{key: team}], forbidden: [debug]}
object:
  apiVersion: agones.dev/v1
  kind: GameServer
  metadata: {labels: {team: a}}
  spec: {template: {metadata: {labels: {debug: v}}, spec: {}}}
want:
  verdict: Deny
  violations:
    - {rule: required, field: "spec.template.metadata.labels[team]"}
    - {rule: forbidden, field: "spec.template.metadata.labels[debug]"}
---
name: a pattern cannot escape its anchors
params: {required: [{key: a, pattern: "a)|(b"}]}
object: {apiVersion: v1, kind: ConfigMap, metadata: {}}
want: {verdict: Error, error: 'params.required[0].pattern'}
---
name: an unknown target
params: {target: labels}
object: {apiVersion: v1, kind: ConfigMap, metadata: {}}
want: {verdict: Error, error: 'params.target: must be Labels or Annotations'}
---
name: a key both required and forbidden
params: {required: [{key: a}], forbidden: ["*"]}
object: {apiVersion: v1, kind: ConfigMap, metadata: {}}
want: {verdict: Error, error: 'also forbidden'}
---
name: a label that is no string
params: {required: [{key: a}]}
object: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: 1}}}
want: {verdict: Error, error: 'cannot read the ConfigMap'}
