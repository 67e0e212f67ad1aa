global:
  scrape_interval: 5s
  evaluation_interval: 5s
rule_files: [/rules/usher.rules.yaml]
scrape_configs:
  - job_name: usher
    static_configs:
      - targets: ["gateway:8080"]
  - job_name: apiserver
    scheme: https
    authorization: {credentials_file: /credentials/prometheus.token}
    tls_config: {ca_file: /credentials/apiserver.crt}
    static_configs:
      - targets: ["apiserver:6443"]
