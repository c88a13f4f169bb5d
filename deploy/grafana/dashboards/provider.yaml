apiVersion: 1
providers:
  - name: Glyphpress
    type: file
    options: { path: /etc/grafana/provisioning/dashboards }
