apiVersion: v1
kind: Pod
metadata:
  name: checkout-7d9f8b6c5-x2x4q
  labels:
    app.kubernetes.io/name: checkout
    app.kubernetes.io/part-of: shop
    app.kubernetes.io/version: 1.42.0
    pod-template-hash: 7d9f8b6c5
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "9090"
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: app
      image: registry.example.com/shop/checkout:1.42.0
      args: [--listen=:8080, --metrics=:9090]
      ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
      env:
        - {name: LOG_LEVEL, value: info}
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: checkout, key: url}}}
      resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}}
      readinessProbe: {httpGet: {path: /readyz, port: http}}
      livenessProbe: {httpGet: {path: /healthz, port: http}}
      securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: config, mountPath: /etc/checkout, readOnly: true}]
    - name: proxy
      image: registry.example.com/mesh/proxy:2.7.1
      ports: [{name: proxy, containerPort: 15001}]
      resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 128Mi}}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  volumes:
    - {name: config, configMap: {name: checkout}}
