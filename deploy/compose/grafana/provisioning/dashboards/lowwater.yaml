apiVersion: 1
providers:
  - name: Lowwater
    folder: Lowwater
    type: file
    options:
      path: /etc/grafana/dashboards
