name: it is slow
params: {minDelayMillis: 1, jitterMillis: 1}
object: {apiVersion: v1, kind: ConfigMap}
want: {verdict: Pass}
---
name: it fails
params: {errorPercent: 100}
object: {apiVersion: v1, kind: ConfigMap}
want: {verdict: Error, error: the risk database did not answer}
