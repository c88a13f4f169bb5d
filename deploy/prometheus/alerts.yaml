# No rule names a job, so these serve Compose and Kubernetes alike. docs/monitoring.md says what
# to do about each.
groups:
  - name: glyphpress
    rules:
      - alert: GlyphpressGatewayDown
        expr: absent(glyphpress_calls_in_flight{server="gateway"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No gateway reports metrics.

      - alert: GlyphpressDependencyDown
        expr: max by (namespace, server, dependency) (glyphpress_dependency_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.server }} reaches {{ $labels.dependency }}.

      # Statuses that blame the caller, and refusals under load, are not failures.
      - alert: GlyphpressCallsFailing
        expr: |
          sum by (namespace, server) (
            rate(glyphpress_calls_total{status=~"INTERNAL|UNKNOWN|UNAVAILABLE|DATA_LOSS"}[5m])
          ) / sum by (namespace, server) (rate(glyphpress_calls_total[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.server }} fails {{ $value | humanizePercentage }} of its calls."

      - alert: GlyphpressCallsRefused
        expr: |
          sum by (namespace, server) (rate(glyphpress_calls_total{status="RESOURCE_EXHAUSTED"}[5m]))
          / sum by (namespace, server) (rate(glyphpress_calls_total[5m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.server }} refuses {{ $value | humanizePercentage }} of its calls."

      # Whole fonts and rebuilt libraries take as long as they are large.
      - alert: GlyphpressCallsSlow
        expr: |
          histogram_quantile(0.95, sum by (namespace, method, le) (
            rate(glyphpress_call_seconds_bucket{
              server="gateway",
              method!~"GenerateFont|ExtendFont|GenerateImpressionFont|RebuildLibrary|ExportExamples"
            }[5m])
          )) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of {{ $labels.method }} calls take more than 10 s.

      - alert: GlyphpressCacheFailing
        expr: |
          sum by (namespace) (rate(glyphpress_cache_lookups_total{outcome="error"}[5m]))
          / sum by (namespace) (rate(glyphpress_cache_lookups_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of cache lookups fail."

      - alert: GlyphpressRestarting
        expr: |
          changes(process_start_time_seconds[30m]) >= 3
          and on (job, instance) last_over_time(glyphpress_calls_in_flight[30m])
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} restarted {{ $value }} times in 30 minutes."

      # Triton counts in microseconds.
      - alert: GlyphpressTritonQueueing
        expr: |
          sum by (namespace, model) (rate(nv_inference_queue_duration_us[5m]))
          / sum by (namespace, model) (rate(nv_inference_request_success[5m])) / 1e6 > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Requests wait {{ $value | humanizeDuration }} for {{ $labels.model }} in Triton.
