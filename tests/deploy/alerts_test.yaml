# Each test has a case that must fire, and beside it, in time or on another replica, one that must not.
rule_files: [../../deploy/helm/variate/files/alerts.yaml]

tests:
  - name: only the loss of the last replica is an outage
    interval: 1m
    input_series:
      - series: variate_serving{job="variate", instance="a"}
        values: 1x4 stale
      - series: variate_serving{job="variate", instance="b"}
        values: 1x9 stale
    alert_rule_test:
      - {alertname: VariateDown, eval_time: 9m}
      - {alertname: VariateDown, eval_time: 11m}
      - alertname: VariateDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, job: variate}
            exp_annotations:
              summary: No replica of variate can be scraped.
              action: Read the pods' events and last log line. If they are running, check the network policy's scrapers.

  - name: a restart does not fire
    interval: 1m
    input_series:
      - series: up{job="variate", instance="a"}
        values: 0x20
      - series: up{job="variate", instance="b"}
        values: 1x9 0x3 1x7
    alert_rule_test:
      - {alertname: VariateReplicaDown, eval_time: 9m}
      - alertname: VariateReplicaDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate, instance: a}
            exp_annotations:
              summary: a cannot be scraped.
              action: Read its last log line, which names the cause of a failed start.

  - name: invalid requests and stalled readers are not server failures
    interval: 1m
    input_series:
      - series: variate_calls_total{job="variate", code="OK"}
        values: 0+50x60
      - series: variate_calls_total{job="variate", code="INVALID_ARGUMENT"}
        values: 0+25x60
      - series: variate_calls_total{job="variate", code="CANCELLED"}
        values: 0+20x60
      - series: variate_calls_total{job="variate", code="INTERNAL"}
        values: 0x29 0+5x30
    alert_rule_test:
      - {alertname: VariateFailingCalls, eval_time: 29m}
      - {alertname: VariateFailingCalls, eval_time: 35m}
      - alertname: VariateFailingCalls
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, job: variate}
            exp_annotations:
              summary: 5% of calls fail with a server error.
              action: Look for restarts, and set the log level to debug for a line on each failed call.

  - name: occasional unauthenticated calls do not fire
    interval: 1m
    input_series:
      - series: variate_calls_total{job="variate", code="OK"}
        values: 0+75x60
      - series: variate_calls_total{job="variate", code="UNAUTHENTICATED"}
        values: 0+1x29 30+25x30
    alert_rule_test:
      - {alertname: VariateRejectingCallers, eval_time: 29m}
      - alertname: VariateRejectingCallers
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate}
            exp_annotations:
              summary: 25% of calls carry no valid token.
              action: Check whether a token was revoked while clients still use it.

  - name: only a persistent reload failure fires
    interval: 1m
    input_series:
      - series: variate_credential_reload_failing{job="variate", instance="a", credential="certificate"}
        values: 0x4 1x5
      - series: variate_credential_reload_failing{job="variate", instance="a", credential="tokens"}
        values: 0x7 1 0
    alert_rule_test:
      - {alertname: VariateCredentialReloadFailing, eval_time: 6m}
      - alertname: VariateCredentialReloadFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate, instance: a, credential: certificate}
            exp_annotations:
              summary: a cannot load its certificate, and would fail to restart.
              action: Correct the Secret. The log's not_reloaded event names the file and the cause.

  - name: cancelled work is not shed load
    interval: 1m
    input_series:
      - series: variate_calls_total{job="variate", code="OK"}
        values: 0+100x60
      - series: variate_shed_total{job="variate", reason="cancelled"}
        values: 0+50x60
      - series: variate_shed_total{job="variate", reason="memory"}
        values: 0x29 0+10x30
    alert_rule_test:
      - {alertname: VariateSheddingLoad, eval_time: 29m}
      - alertname: VariateSheddingLoad
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate}
            exp_annotations:
              summary: 10% of calls are rejected for lack of capacity.
              action: Add memory if the reason is memory or upload, and replicas if it is overload.

  - name: a stream's waiting blocks do not count
    interval: 1m
    input_series:
      - series: variate_queue_duration_seconds_bucket{job="variate", method="Sample", le="0.1"}
        values: 0+100x29 3000x30
      - series: variate_queue_duration_seconds_bucket{job="variate", method="Sample", le="1.1"}
        values: 0+100x60
      - series: variate_queue_duration_seconds_bucket{job="variate", method="Sample", le="+Inf"}
        values: 0+100x60
      - series: variate_queue_duration_seconds_bucket{job="variate", method="SampleStream", le="0.1"}
        values: 0x60
      - series: variate_queue_duration_seconds_bucket{job="variate", method="SampleStream", le="1.1"}
        values: 0+100x60
      - series: variate_queue_duration_seconds_bucket{job="variate", method="SampleStream", le="+Inf"}
        values: 0+100x60
    alert_rule_test:
      - {alertname: VariateSlowQueue, eval_time: 29m}
      - alertname: VariateSlowQueue
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate}
            exp_annotations:
              summary: One call in a hundred waits 1.09s or more for a thread or a device.
              action: Add replicas, or raise the CPU limit.

  - name: busy time is shared among the threads
    interval: 1m
    input_series:
      - series: variate_device_busy_seconds_total{job="variate", instance="a", device="cpu"}
        values: 0+114x60
      - series: variate_threads{job="variate", instance="a"}
        values: 2x60
      - series: variate_device_busy_seconds_total{job="variate", instance="b", device="cpu"}
        values: 0+114x60
      - series: variate_threads{job="variate", instance="b"}
        values: 8x60
    alert_rule_test:
      - {alertname: VariateThreadsSaturated, eval_time: 20m}
      - alertname: VariateThreadsSaturated
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate, instance: a}
            exp_annotations:
              summary: The threads of a are 95% busy.
              action: Add replicas. If the others are idle, a client is not balancing its calls.

  - name: a brief peak is not a full budget
    interval: 1m
    input_series:
      - series: variate_memory_used_bytes{job="variate", instance="a"}
        values: 95x20
      - series: variate_memory_budget_bytes{job="variate", instance="a"}
        values: 100x20
      - series: variate_memory_used_bytes{job="variate", instance="b"}
        values: 10x12 100x2 10x5
      - series: variate_memory_budget_bytes{job="variate", instance="b"}
        values: 100x20
    alert_rule_test:
      - {alertname: VariateMemoryBudgetFull, eval_time: 5m}
      - alertname: VariateMemoryBudgetFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate, instance: a}
            exp_annotations:
              summary: a uses 95% of its memory budget.
              action: Raise the memory limit, or look for clients that open streams and do not read them.

  - name: a retired device is named
    interval: 1m
    input_series:
      - series: variate_device_up{job="variate", instance="a", device="cpu"}
        values: 1x10
      - series: variate_device_up{job="variate", instance="a", device="cuda:0"}
        values: 1x4 0x5
    alert_rule_test:
      - {alertname: VariateDeviceRetired, eval_time: 4m}
      - alertname: VariateDeviceRetired
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate, instance: a, device: "cuda:0"}
            exp_annotations:
              summary: a no longer uses cuda:0. Its replies are unchanged.
              action: Read the cause in the log and check the node's GPU. Only a new pod tries the device again.

  - name: mixed instruction sets are not mixed versions
    interval: 1m
    input_series:
      - series: variate_build_info{job="variate", instance="a", version="1", cpu_target="avx2"}
        values: 1x140
      - series: variate_build_info{job="variate", instance="b", version="1", cpu_target="avx512"}
        values: 1x140
      - series: variate_build_info{job="variate", instance="c", version="2", cpu_target="avx2"}
        values: _x70 1x70
    alert_rule_test:
      - {alertname: VariateRolloutStuck, eval_time: 65m}
      - {alertname: VariateRolloutStuck, eval_time: 100m}
      - alertname: VariateRolloutStuck
        eval_time: 135m
        exp_alerts:
          - exp_labels: {severity: warning, job: variate}
            exp_annotations:
              summary: 2 versions have been deployed together for an hour.
              action: Finish the rollout, or roll it back.
