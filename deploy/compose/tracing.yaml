apiVersion: apiserver.config.k8s.io/v1
kind: TracingConfiguration
endpoint: collector:4317
samplingRatePerMillion: 1000000
