name: one key too many
params: {max: 1}
object: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: games}, data: {a: x, b: x}}
want:
  verdict: Deny
  violations: [{rule: too-many, field: "data[b]"}]
  warnings: [test/keys counted for games]
---
name: an update that leaves the data alone
params: {max: 0}
oldObject: {apiVersion: v1, kind: ConfigMap, data: {a: x}}
object: {apiVersion: v1, kind: ConfigMap, data: {a: x}}
want: {verdict: NotApplicable}
---
name: bad parameters
params: {max: -1}
object: {apiVersion: v1, kind: ConfigMap}
want: {verdict: Error, error: negative}
