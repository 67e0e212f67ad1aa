name: no metadata at all, and a large integer
params: {labels: {"0": a, example.com/b: c}}
object: {apiVersion: example.com/v1, kind: Counter, count: 9007199254740993}
want:
  verdict: Pass
  object:
    apiVersion: example.com/v1
    kind: Counter
    count: 9007199254740993
    metadata: {labels: {"0": a, example.com/b: c}}
---
name: an empty value is kept
params: {labels: {a: b}}
object: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: ""}}}
want: {verdict: Pass}
---
name: a status update
params: {labels: {a: b}}
subResource: status
object: {apiVersion: v1, kind: ConfigMap, metadata: {}}
want: {verdict: NotApplicable}
---
name: a value that the API server would refuse
params: {labels: {a: not valid}}
object: {apiVersion: v1, kind: ConfigMap, metadata: {}}
want: {verdict: Error, error: 'params.labels[a]: is not a valid label'}
---
name: a value that is no string
params: {labels: {a: true}}
object: {apiVersion: v1, kind: ConfigMap, metadata: {}}
want: {verdict: Error, error: 'params.labels.a: must be a string, not true'}
