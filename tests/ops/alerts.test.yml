# For `promtool test rules`: each alert fires on its fault, and none on a healthy proxy.
rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - name: healthy
    interval: 1m
    input_series:
      - {series: 'up{job="bordex"}', values: 1+0x60}
      - {series: 'bordex_requests_total{route="search", code="2xx"}', values: 0+600x60}
      - {series: 'bordex_searches_total{status="expanded"}', values: 0+300x60}
      - {series: 'bordex_searches_total{status="skipped", reason="not_ranked"}', values: 0+300x60}
      - {series: 'bordex_searches_total{status="fallback", reason="deadline"}', values: 0+1x60}
      - {series: 'bordex_stage_seconds_bucket{stage="vectors", le="0.01"}', values: 0+300x60}
      - {series: 'bordex_stage_seconds_bucket{stage="vectors", le="+Inf"}', values: 0+301x60}
      - {series: 'bordex_breaker_open{breaker="redis"}', values: 0+0x38 1 0+0x20}
      - {series: 'bordex_reloads_total{result="failed"}', values: 1+0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}
  - name: switched off
    interval: 1m
    input_series:
      - {series: 'up{job="bordex"}', values: 1+0x60}
      - {series: 'bordex_searches_total{status="skipped", reason="disabled"}', values: 0+300x60}
      - {series: 'bordex_searches_total{status="skipped", reason="not_json"}', values: 0+30x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}
  - name: everything skipped, and no target
    interval: 1m
    input_series:
      - {series: 'bordex_searches_total{status="skipped", reason="not_enrolled"}', values: 0+300x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="BordexDown"}', value: 1}
          - {labels: '{alertname="BordexNothingExpanded"}', value: 1}
  - name: every other fault
    interval: 1m
    input_series:
      - {series: 'up{job="bordex"}', values: 1+0x60}
      - {series: 'bordex_requests_total{route="search", code="2xx"}', values: 0+600x60}
      - {series: 'bordex_requests_total{route="search", code="5xx"}', values: 0+60x60}
      - {series: 'bordex_searches_total{status="expanded"}', values: 0+300x60}
      - {series: 'bordex_searches_total{status="fallback", reason="deadline"}', values: 0+100x60}
      - {series: 'bordex_searches_total{status="fallback", reason="internal_error"}', values: _x35 1+0x25}
      - {series: 'bordex_stage_seconds_bucket{stage="vectors", le="0.25"}', values: 0+100x60}
      - {series: 'bordex_stage_seconds_bucket{stage="vectors", le="1"}', values: 0+300x60}
      - {series: 'bordex_stage_seconds_bucket{stage="vectors", le="+Inf"}', values: 0+300x60}
      - {series: 'bordex_breaker_open{breaker="workers"}', values: 1+0x60}
      - {series: 'bordex_queue_tasks{queue="bordex.search"}', values: 1024+0x60}
      - {series: 'bordex_reloads_total{result="failed"}', values: _x35 2+0x25}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="BordexSearchesFailing"}', value: 1}
          - {labels: '{alertname="BordexFallingBack"}', value: 1}
          - {labels: '{alertname="BordexInternalErrors"}', value: 1}
          - {labels: '{alertname="BordexSlowExpansion"}', value: 1}
          - {labels: '{alertname="BordexBreakerOpen"}', value: 1}
          - {labels: '{alertname="BordexWorkersBehind"}', value: 1}
          - {labels: '{alertname="BordexReloadFailed"}', value: 1}
