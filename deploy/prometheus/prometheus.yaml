# For Compose, whose DNS gives one address for each replica of a service.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: glyphpress
    dns_sd_configs:
      - { names: [gateway, glyphs, impression, layout], type: A, port: 9090 }
  - job_name: triton
    dns_sd_configs:
      - { names: [triton], type: A, port: 8002 }
