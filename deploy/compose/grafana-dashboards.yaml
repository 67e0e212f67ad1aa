apiVersion: 1
providers:
  - name: usher
    folder: Usher
    type: file
    options: {path: /dashboards}
