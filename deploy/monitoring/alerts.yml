# Prometheus alert rules. They expect the admin ports to be scraped as the job `bordex`.
# Only a fault that reaches searchers is `critical`: without expansion they still get the cluster's own results.
groups:
  - name: bordex
    rules:
      - alert: BordexDown
        expr: up{job="bordex"} == 0 or absent(up{job="bordex"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A proxy can't be scraped.
          description: Look at its process and log. A 401 means that the scrape lacks the admin token.
      - alert: BordexSearchesFailing
        expr: |
          sum(rate(bordex_requests_total{route=~"search|count|msearch", code="5xx"}[5m]))
            / sum(rate(bordex_requests_total{route=~"search|count|msearch"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of searches get a server error."
          description: The cluster is failing or out of reach. /readyz says which.
      - alert: BordexFallingBack
        expr: |
          sum by (reason) (rate(bordex_searches_total{status="fallback"}[5m]))
            / ignoring (reason) group_left sum(rate(bordex_searches_total{status=~"expanded|fallback"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of expansions fall back, for the reason {{ $labels.reason }}."
          description: Searchers get the original ranking. docs/requests.md explains each reason.
      - alert: BordexNothingExpanded
        expr: |
          sum(rate(bordex_searches_total{status="skipped", reason!~"disabled|off"}[15m])) > 0.1
            unless sum(rate(bordex_searches_total{status=~"expanded|shadow|fallback"}[15m])) > 0
            unless sum(rate(bordex_searches_total{reason=~"disabled|off"}[15m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Searches arrive, and every one is skipped.
          description: An index, a mapping or the application's query has changed. Run bordex check.
      - alert: BordexInternalErrors
        # The counter is born with the first error, which `increase` can't see.
        expr: |
          increase(bordex_searches_total{reason="internal_error"}[15m]) > 0
            or (bordex_searches_total{reason="internal_error"}
              unless last_over_time(bordex_searches_total{reason="internal_error"}[1h] offset 15m))
        labels: {severity: warning}
        annotations:
          summary: Bordex hit a fault of its own, and sent the original search.
          description: The log has the trace, under "expansion failed".
      - alert: BordexBreakerOpen
        expr: avg_over_time(bordex_breaker_open[5m]) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.breaker }} breaker is open most of the time."
          description: Without Redis or workers the proxy scores by itself. Without feedback nothing is expanded.
      - alert: BordexSlowExpansion
        expr: |
          histogram_quantile(0.95,
            sum by (stage, le) (rate(bordex_stage_seconds_bucket{stage!~"search|wasted"}[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The stage {{ $labels.stage }} takes {{ $value | humanizeDuration }} at the 95th percentile."
          description: For vectors or statistics, store term vectors or raise cache_mb. Else look at the cluster's load.
      - alert: BordexWorkersBehind
        expr: max(bordex_queue_tasks{queue="bordex.search"}) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Scoring tasks are piling up.
          description: Start more workers. Meanwhile the proxy scores by itself.
      - alert: BordexReloadFailed
        expr: |
          increase(bordex_reloads_total{result="failed"}[15m]) > 0
            or (bordex_reloads_total{result="failed"}
              unless last_over_time(bordex_reloads_total{result="failed"}[1h] offset 15m))
        labels: {severity: warning}
        annotations:
          summary: A proxy refused its new settings and kept the old ones. It would not start with that file.
          description: The log names the key, under "the settings were not reloaded".
