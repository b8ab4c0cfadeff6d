# Prometheus rules for a scrape job named variate. The chart narrows each selector to its own release.
groups:
  - name: variate
    rules:
      - alert: VariateDown
        expr: absent(variate_serving{job="variate"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No replica of {{ $labels.job }} can be scraped.
          action: Read the pods' events and last log line. If they are running, check the network policy's scrapers.

      - alert: VariateReplicaDown
        expr: up{job="variate"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          action: Read its last log line, which names the cause of a failed start.

      - alert: VariateFailingCalls
        expr: |
          sum by (namespace, job) (
            rate(variate_calls_total{job="variate", code=~"INTERNAL|UNKNOWN|DATA_LOSS|UNAVAILABLE"}[5m])
          ) / sum by (namespace, job) (rate(variate_calls_total{job="variate"}[5m])) > 0.01
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail with a server error."
          action: Look for restarts, and set the log level to debug for a line on each failed call.

      - alert: VariateRejectingCallers
        expr: |
          sum by (namespace, job) (rate(variate_calls_total{job="variate", code="UNAUTHENTICATED"}[5m]))
            / sum by (namespace, job) (rate(variate_calls_total{job="variate"}[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls carry no valid token."
          action: Check whether a token was revoked while clients still use it.

      - alert: VariateCredentialReloadFailing
        expr: variate_credential_reload_failing{job="variate"} == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot load its {{ $labels.credential }}, and would fail to restart."
          action: Correct the Secret. The log's not_reloaded event names the file and the cause.

      # The other reasons are caused by clients.
      - alert: VariateSheddingLoad
        expr: |
          sum by (namespace, job) (rate(variate_shed_total{job="variate", reason=~"memory|upload|overload"}[5m]))
            / sum by (namespace, job) (rate(variate_calls_total{job="variate"}[5m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls are rejected for lack of capacity."
          action: Add memory if the reason is memory or upload, and replicas if it is overload.

      # A stream's blocks wait behind each other by design.
      - alert: VariateSlowQueue
        expr: |
          histogram_quantile(0.99, sum by (namespace, job, le) (
            rate(variate_queue_duration_seconds_bucket{job="variate", method!="SampleStream"}[5m])
          )) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: One call in a hundred waits {{ $value | humanizeDuration }} or more for a thread or a device.
          action: Add replicas, or raise the CPU limit.

      - alert: VariateThreadsSaturated
        expr: |
          rate(variate_device_busy_seconds_total{job="variate", device="cpu"}[5m])
            / ignoring (device) variate_threads{job="variate"} > 0.9
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The threads of {{ $labels.instance }} are {{ $value | humanizePercentage }} busy.
          action: Add replicas. If the others are idle, a client is not balancing its calls.

      - alert: VariateMemoryBudgetFull
        expr: |
          avg_over_time(variate_memory_used_bytes{job="variate"}[5m])
            / variate_memory_budget_bytes{job="variate"} > 0.9
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its memory budget."
          action: Raise the memory limit, or look for clients that open streams and do not read them.

      - alert: VariateDeviceRetired
        expr: variate_device_up{job="variate"} == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} no longer uses {{ $labels.device }}. Its replies are unchanged."
          action: Read the cause in the log and check the node's GPU. Only a new pod tries the device again.

      - alert: VariateRolloutStuck
        expr: count by (namespace, job) (count by (namespace, job, version) (variate_build_info{job="variate"})) > 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} versions have been deployed together for an hour."
          action: Finish the rollout, or roll it back.
