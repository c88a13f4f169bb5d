# promtool test rules deploy/prometheus/alerts.test.yaml
# Each case has a series that must fire its alert, and near misses that must not.
rule_files: [alerts.yaml]

tests:
  - name: the gateway vanishes while a service stays
    interval: 1m
    input_series:
      - { series: 'glyphpress_calls_in_flight{server="gateway"}', values: 0x5 stale }
      - { series: 'glyphpress_calls_in_flight{server="glyphs"}', values: 0x10 }
    alert_rule_test:
      - { alertname: GlyphpressGatewayDown, eval_time: 7m }
      - alertname: GlyphpressGatewayDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, server: gateway }
            exp_annotations: { summary: No gateway reports metrics. }

  - name: a dependency is lost to all replicas, to one, or for a moment
    interval: 1m
    input_series:
      - series: glyphpress_dependency_up{namespace="a",server="layout",dependency="redis"}
        values: 1 0x5
      - series: glyphpress_dependency_up{namespace="b",server="layout",dependency="redis"}
        values: 1 1 1 0 1
      - series: glyphpress_dependency_up{server="glyphs",dependency="triton",instance="1"}
        values: 0x5
      - series: glyphpress_dependency_up{server="glyphs",dependency="triton",instance="2"}
        values: 1x5
    alert_rule_test:
      - alertname: GlyphpressDependencyDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: a, server: layout, dependency: redis }
            exp_annotations: { summary: No replica of layout reaches redis. }

  - name: failures, refusals and callers' mistakes are told apart
    interval: 1m
    input_series:
      - { series: 'glyphpress_calls_total{server="glyphs",status="OK"}', values: 0+90x20 }
      - { series: 'glyphpress_calls_total{server="glyphs",status="INTERNAL"}', values: 0+4x20 }
      - { series: 'glyphpress_calls_total{server="glyphs",status="UNAVAILABLE"}', values: 0+6x20 }
      - { series: 'glyphpress_calls_total{server="layout",status="OK"}', values: 0+20x20 }
      - { series: 'glyphpress_calls_total{server="layout",status="INTERNAL"}', values: 0+4x20 }
      - series: glyphpress_calls_total{server="layout",status="INVALID_ARGUMENT"}
        values: 0+51x20
      - series: glyphpress_calls_total{server="layout",status="RESOURCE_EXHAUSTED"}
        values: 0+25x20
      - { series: 'glyphpress_calls_total{server="impression",status="INTERNAL"}', values: 7x20 }
    alert_rule_test:
      - { alertname: GlyphpressCallsFailing, eval_time: 9m }
      - alertname: GlyphpressCallsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, server: glyphs }
            exp_annotations: { summary: glyphs fails 10% of its calls. }
      - { alertname: GlyphpressCallsRefused, eval_time: 14m }
      - alertname: GlyphpressCallsRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, server: layout }
            exp_annotations: { summary: layout refuses 25% of its calls. }

  - name: small calls are slow, and whole fonts may be
    interval: 1m
    input_series:
      - series: glyphpress_call_seconds_bucket{server="gateway",method="GenerateGlyphs",le="10"}
        values: 0+90x20
      - series: glyphpress_call_seconds_bucket{server="gateway",method="GenerateGlyphs",le="30"}
        values: 0+100x20
      - series: glyphpress_call_seconds_bucket{server="gateway",method="GenerateGlyphs",le="+Inf"}
        values: 0+100x20
      - series: glyphpress_call_seconds_bucket{server="gateway",method="RenderPoster",le="10"}
        values: 0+97x20
      - series: glyphpress_call_seconds_bucket{server="gateway",method="RenderPoster",le="30"}
        values: 0+100x20
      - series: glyphpress_call_seconds_bucket{server="gateway",method="RenderPoster",le="+Inf"}
        values: 0+100x20
      - series: glyphpress_call_seconds_bucket{server="gateway",method="GenerateFont",le="30"}
        values: 0x20
      - series: glyphpress_call_seconds_bucket{server="gateway",method="GenerateFont",le="+Inf"}
        values: 0+100x20
    alert_rule_test:
      - alertname: GlyphpressCallsSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, method: GenerateGlyphs }
            exp_annotations: { summary: Over 5% of GenerateGlyphs calls take more than 10 s. }

  - name: the cache fails, or only misses
    interval: 1m
    input_series:
      - { series: 'glyphpress_cache_lookups_total{namespace="a",outcome="hit"}', values: 0+8x20 }
      - { series: 'glyphpress_cache_lookups_total{namespace="a",outcome="error"}', values: 0+2x20 }
      - { series: 'glyphpress_cache_lookups_total{namespace="b",outcome="miss"}', values: 0+19x20 }
      - { series: 'glyphpress_cache_lookups_total{namespace="b",outcome="error"}', values: 0+1x20 }
    alert_rule_test:
      - alertname: GlyphpressCacheFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: a }
            exp_annotations: { summary: 20% of cache lookups fail. }

  - name: one of ours keeps restarting, one restarts once, and another program restarts
    interval: 1m
    input_series:
      - { series: 'process_start_time_seconds{job="ours",instance="1"}', values: 1 2 3 4 stale }
      - { series: 'glyphpress_calls_in_flight{job="ours",instance="1"}', values: 0x3 stale }
      - { series: 'process_start_time_seconds{job="ours",instance="2"}', values: 1 1 2 2 2 }
      - { series: 'glyphpress_calls_in_flight{job="ours",instance="2"}', values: 0x4 }
      - { series: 'process_start_time_seconds{job="other",instance="3"}', values: 1 2 3 4 5 }
    alert_rule_test:
      - alertname: GlyphpressRestarting
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, job: ours, instance: "1" }
            exp_annotations: { summary: 1 restarted 3 times in 30 minutes. }

  - name: one model's queue is long, one is short, and one is idle
    interval: 1m
    input_series:
      - { series: 'nv_inference_request_success{model="mxfont"}', values: 0+60x20 }
      - { series: 'nv_inference_queue_duration_us{model="mxfont"}', values: 0+120000000x20 }
      - { series: 'nv_inference_request_success{model="ralf"}', values: 0+600x20 }
      - { series: 'nv_inference_queue_duration_us{model="ralf"}', values: 0+120000000x20 }
      - { series: 'nv_inference_request_success{model="locator"}', values: 0x20 }
      - { series: 'nv_inference_queue_duration_us{model="locator"}', values: 0x20 }
    alert_rule_test:
      - alertname: GlyphpressTritonQueueing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, model: mxfont }
            exp_annotations: { summary: Requests wait 2s for mxfont in Triton. }
