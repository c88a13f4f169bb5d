# Adds the GPU, Prometheus on http://localhost:9090 and Grafana on http://localhost:3000:
#   docker compose -f compose.yaml -f compose.gpu.yaml up

x-monitor: &monitor
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging: { driver: local }

services:
  triton:
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

  prometheus:
    <<: *monitor
    image: prom/prometheus:v3.13.2
    user: "65534:65534" # the image's `nobody`
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.size=1GB
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "metrics:/prometheus"]
    networks: [inside, monitoring]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]

  grafana:
    <<: *monitor
    # From 13.2 the Prometheus data source is a plugin, whose updates fail on a read-only root.
    image: grafana/grafana:12.4.11
    user: "472:0" # the image's `grafana`
    environment:
      # Anyone on this machine may look, and nobody can sign in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/glyphpress.json
      no_proxy: prometheus
    volumes: ["./deploy/grafana:/etc/grafana/provisioning:ro", "grafana:/var/lib/grafana"]
    networks: [monitoring]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]

networks:
  monitoring: {}

volumes:
  grafana: {}
  metrics: {}
