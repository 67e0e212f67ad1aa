# With the other files here, this sets every value to something but its default.
image: {registry: registry.example.com, repository: mirror/usher, tag: 1.2.3, pullPolicy: Always}
imagePullSecrets: [{name: pull}]
tenants:
  platform:
    scope: {cluster: true}
    allow: {failClosed: false, mutation: false}
  payments:
    contact: "#payments"
    registrationNamespaces: [payments-policy]
    limits: {timeout: 2s}
tenantLabel: example.com/team
labelGuard: true
distribution: gke
exemptNamespaces: [cilium]
priorityClass: {name: admission}
gateway:
  port: 10251
  opsPort: 10252
  hostNetwork: true
  shutdownDelaySeconds: 9
  maxInflightBytes: 100Mi
  logLevel: debug
  decisionLogSample: 0.25
  extraVolumes: [{name: scratch, emptyDir: {}}]
  extraVolumeMounts: [{name: scratch, mountPath: /scratch}]
  resources:
    requests: {cpu: 31m, memory: 31Mi}
    limits: {memory: 3Gi}
  nodeSelector: {pool: gateway}
  tolerations: [{key: gateway, operator: Exists}]
  extraArgs: [--gateway-extra]
  replicas: 3
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: gateway}]}}
  podLabels: {part: gateway}
  podAnnotations: {example.com/part: gateway}
  extraEnv: [{name: PART, value: gateway}]
plugins:
  platform:
    resources:
      requests: {cpu: 41m, memory: 41Mi}
      limits: {memory: 4Gi}
    nodeSelector: {pool: platform}
    tolerations: [{key: platform, operator: Exists}]
    extraArgs: [--platform-extra]
    replicas: 4
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: platform}]}}
    podLabels: {part: platform}
    podAnnotations: {example.com/part: platform}
    extraEnv: [{name: PART, value: platform}]
  teams:
    resources:
      requests: {cpu: 51m, memory: 51Mi}
      limits: {memory: 5Gi}
    nodeSelector: {pool: teams}
    tolerations: [{key: teams, operator: Exists}]
    extraArgs: [--teams-extra]
    replicas: 5
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: teams}]}}
    podLabels: {part: teams}
    podAnnotations: {example.com/part: teams}
    extraEnv: [{name: PART, value: teams}]
service:
  annotations: {example.com/note: note}
relay:
  subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: developers}]
recording: {enabled: true, maxBytes: 64Mi}
tls:
  lifetime: 720h
  certManager: {enabled: true, issuerRef: {kind: ClusterIssuer, name: internal}}
  caBundle: {configMapName: service-ca, key: service-ca.crt}
  pluginSecretName: gateway-client
  clientCA: {configMapName: apiserver-ca, key: client-ca.crt, names: [kube-apiserver]}
networkPolicy:
  apiServer: [{ipBlock: {cidr: 192.0.2.0/28}}]
  metrics: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
otlp: {endpoint: "http://collector.example:4318", protocol: http/protobuf}
monitoring:
  serviceMonitor: {enabled: true, interval: 11s, labels: {release: scrape}}
  prometheusRule: {enabled: true, labels: {release: rules}}
  dashboards: {enabled: true, namespace: grafana, labels: {grafana_dashboard: usher}, annotations: {folder: Usher}}
audit:
  enabled: true
  schedule: "1 2 * * *"
  reports: true
  extraRules: [{apiGroups: [agones.dev], resources: [gameservers], verbs: [list]}]
  resources:
    requests: {cpu: 61m, memory: 61Mi}
    limits: {memory: 6Gi}
  nodeSelector: {pool: audit}
  tolerations: [{key: audit, operator: Exists}]
  extraArgs: [--audit-extra]
