# For `promtool test rules`, beside a rules.yaml that holds the `spec` of alerts.yaml. One sample a minute.
rule_files: [rules.yaml]
tests:
  - name: the targets vanish
    interval: 1m
    input_series:
      - {series: 'up{job="kernelgate"}', values: 1x10 stale}
    promql_expr_test:
      - {eval_time: 15m, expr: 'ALERTS{alertname="KernelgateNotScraped", alertstate="firing"}', exp_samples: []}
      - eval_time: 25m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateNotScraped", alertstate="firing"})
        exp_samples:
          - {labels: '{job="kernelgate", severity="critical"}', value: 1}

  - name: every replica fails or vanishes, but one of two is enough
    interval: 1m
    input_series:
      - {series: 'up{job="kernelgate", component="features", pod="a"}', values: 1x10 0x20}
      - {series: 'up{job="kernelgate", component="trainer", pod="b"}', values: 1x10 stale}
      - {series: 'up{job="kernelgate", component="gateway", pod="c"}', values: 1x10 0x20}
      - {series: 'up{job="kernelgate", component="gateway", pod="d"}', values: 1x30}
    promql_expr_test:
      - {eval_time: 12m, expr: 'ALERTS{alertname="KernelgateServiceDown", alertstate="firing"}', exp_samples: []}
      - eval_time: 15m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateServiceDown", alertstate="firing"})
        exp_samples:
          - {labels: '{component="features", severity="critical"}', value: 1}
          - {labels: '{component="trainer", severity="critical"}', value: 1}

  - name: our failures count, and neither a caller's mistakes nor a stream's reconnects
    interval: 1m
    input_series:
      - {series: 'kernelgate_requests_total{service="gateway", method="Detect", code="OK"}', values: 0+95x30}
      - {series: 'kernelgate_requests_total{service="gateway", method="Detect", code="UNAVAILABLE"}', values: 0+5x30}
      - {series: 'kernelgate_requests_total{service="gateway", method="Screen", code="INVALID_ARGUMENT"}', values: 0+50x30}
      - {series: 'kernelgate_requests_total{service="gateway", method="WatchFire", code="UNAVAILABLE"}', values: 0+1x30}
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertname="KernelgateCallsFailing", alertstate="firing"}', exp_samples: []}
      - eval_time: 15m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateCallsFailing", alertstate="firing"})
        exp_samples:
          - {labels: '{method="Detect", severity="critical"}', value: 1}

  - name: a twentieth of calls is refused, and not a hundredth
    interval: 1m
    input_series:
      - {series: 'kernelgate_requests_total{service="features", code="OK"}', values: 0+95x30}
      - {series: 'kernelgate_requests_total{service="features", code="RESOURCE_EXHAUSTED"}', values: 0+5x30}
      - {series: 'kernelgate_requests_total{service="anomaly", code="OK"}', values: 0+99x30}
      - {series: 'kernelgate_requests_total{service="anomaly", code="RESOURCE_EXHAUSTED"}', values: 0+1x30}
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertname="KernelgateOverloaded", alertstate="firing"}', exp_samples: []}
      - eval_time: 15m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateOverloaded", alertstate="firing"})
        exp_samples:
          - {labels: '{service="features", severity="warning"}', value: 1}

  - name: half of the work waits over a second, and not a hundredth
    interval: 1m
    input_series:
      - {series: 'kernelgate_queue_wait_seconds_bucket{component="segmenter", queue="compute", le="1.0"}', values: 0+50x30}
      - {series: 'kernelgate_queue_wait_seconds_bucket{component="segmenter", queue="compute", le="2.5"}', values: 0+100x30}
      - {series: 'kernelgate_queue_wait_seconds_bucket{component="segmenter", queue="compute", le="+Inf"}', values: 0+100x30}
      - {series: 'kernelgate_queue_wait_seconds_bucket{component="features", queue="compute", le="1.0"}', values: 0+99x30}
      - {series: 'kernelgate_queue_wait_seconds_bucket{component="features", queue="compute", le="2.5"}', values: 0+100x30}
      - {series: 'kernelgate_queue_wait_seconds_bucket{component="features", queue="compute", le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertname="KernelgateQueueSlow", alertstate="firing"}', exp_samples: []}
      - eval_time: 15m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateQueueSlow", alertstate="firing"})
        exp_samples:
          - {labels: '{component="segmenter", queue="compute", severity="warning"}', value: 1}

  - name: the store keeps failing, and not once
    interval: 1m
    input_series:
      - {series: 'kernelgate_store_failures_total{namespace="a"}', values: 0+3x30}
      - {series: 'kernelgate_store_failures_total{namespace="b"}', values: 0x8 3x22}
    promql_expr_test:
      - {eval_time: 9m, expr: 'ALERTS{alertname="KernelgateStoreFailing", alertstate="firing"}', exp_samples: []}
      - eval_time: 12m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateStoreFailing", alertstate="firing"})
        exp_samples:
          - {labels: '{namespace="a", severity="critical"}', value: 1}

  - name: a gateway that runs stops reporting jobs
    interval: 1m
    input_series:
      - {series: 'kernelgate_requests_total{service="gateway"}', values: 0x40}
      - {series: 'kernelgate_jobs{state="queued"}', values: 0x15 stale}
    promql_expr_test:
      - {eval_time: 20m, expr: 'ALERTS{alertname="KernelgateJobsUnreachable", alertstate="firing"}', exp_samples: []}
      - eval_time: 30m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateJobsUnreachable", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="warning"}', value: 1}

  - name: the queue stays full for an hour, and a long job alone is fine
    interval: 1m
    input_series:
      - {series: 'kernelgate_jobs{namespace="a", state="queued"}', values: 2x70}
      - {series: 'kernelgate_jobs{namespace="b", state="queued"}', values: 0x70}
      - {series: 'kernelgate_jobs{namespace="b", state="running"}', values: 1x70}
    promql_expr_test:
      - {eval_time: 55m, expr: 'ALERTS{alertname="KernelgateJobsWaiting", alertstate="firing"}', exp_samples: []}
      - eval_time: 65m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateJobsWaiting", alertstate="firing"})
        exp_samples:
          - {labels: '{namespace="a", severity="warning"}', value: 1}

  - name: a new failure counts, and an old one does not
    interval: 1m
    input_series:
      - {series: 'kernelgate_jobs{state="failed"}', values: 1x40 2x60}
    promql_expr_test:
      - {eval_time: 80m, expr: 'ALERTS{alertname="KernelgateJobFailed", alertstate="firing"}', exp_samples: []}
      - eval_time: 45m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateJobFailed", alertstate="firing"})
        exp_samples:
          - {labels: '{severity="info"}', value: 1}

  - name: a fire is confirmed
    interval: 1m
    input_series:
      - {series: 'kernelgate_fire_events_total{model="yard"}', values: 0x5 1x20}
      - {series: 'kernelgate_fire_events_total{model="hall"}', values: 3x25}
    promql_expr_test:
      - {eval_time: 15m, expr: 'ALERTS{alertname="KernelgateFireConfirmed", alertstate="firing"}', exp_samples: []}
      - eval_time: 7m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateFireConfirmed", alertstate="firing"})
        exp_samples:
          - {labels: '{model="yard", severity="critical"}', value: 1}

  - name: one camera of four is covered, and a few bad records are fine
    interval: 1m
    input_series:
      - {series: 'kernelgate_predictions_total{model="yard", outcome="clear"}', values: 0+1800x30}
      - {series: 'kernelgate_predictions_total{model="yard", outcome="cannot_assess"}', values: 0+600x30}
      - {series: 'kernelgate_predictions_total{model="lane", outcome="pass"}', values: 0+98x30}
      - {series: 'kernelgate_predictions_total{model="lane", outcome="cannot_score"}', values: 0+2x30}
    promql_expr_test:
      - {eval_time: 10m, expr: 'ALERTS{alertname="KernelgateCannotAssess", alertstate="firing"}', exp_samples: []}
      - eval_time: 20m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateCannotAssess", alertstate="firing"})
        exp_samples:
          - {labels: '{model="yard", severity="warning"}', value: 1}

  - name: a camera does not come back after a restart, and a recording that ends is fine
    interval: 1m
    input_series:
      - {series: 'up{job="kernelgate", namespace="a"}', values: 1x200}
      - {series: 'kernelgate_streams{namespace="a"}', values: 1x150 stale}
      - {series: 'up{job="kernelgate", namespace="b"}', values: 1x200}
      - {series: 'kernelgate_streams{namespace="b"}', values: 1x60 2x40 1x100}
    promql_expr_test:
      - {eval_time: 153m, expr: 'ALERTS{alertname="KernelgateStreamLost", alertstate="firing"}', exp_samples: []}
      - eval_time: 160m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateStreamLost", alertstate="firing"})
        exp_samples:
          - {labels: '{namespace="a", severity="warning"}', value: 1}

  - name: each stream drops 15 frames a second, and not 5
    interval: 1m
    input_series:
      - {series: 'kernelgate_streams{workload="camera"}', values: 2x30}
      - {series: 'kernelgate_dropped_frames_total{workload="camera"}', values: 0+1800x30}
      - {series: 'kernelgate_streams{workload="fire"}', values: 6x30}
      - {series: 'kernelgate_dropped_frames_total{workload="fire"}', values: 0+1800x30}
    promql_expr_test:
      - {eval_time: 10m, expr: 'ALERTS{alertname="KernelgateFramesDropped", alertstate="firing"}', exp_samples: []}
      - eval_time: 25m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateFramesDropped", alertstate="firing"})
        exp_samples:
          - {labels: '{workload="camera", severity="warning"}', value: 1}

  - name: scores sink or rise, but not on a few answers or for fire
    interval: 1m
    input_series:
      - {series: 'kernelgate_score_percentile_sum{model="low", version="1"}', values: 0+100x100}
      - {series: 'kernelgate_score_percentile_count{model="low", version="1"}', values: 0+10x100}
      - {series: 'kernelgate_score_percentile_sum{model="high", version="1"}', values: 0+900x100}
      - {series: 'kernelgate_score_percentile_count{model="high", version="1"}', values: 0+10x100}
      - {series: 'kernelgate_score_percentile_sum{model="steady", version="1"}', values: 0+450x100}
      - {series: 'kernelgate_score_percentile_count{model="steady", version="1"}', values: 0+10x100}
      - {series: 'kernelgate_score_percentile_sum{model="quiet", version="1"}', values: 0+10x100}
      - {series: 'kernelgate_score_percentile_count{model="quiet", version="1"}', values: 0+1x100}
      - {series: 'kernelgate_score_percentile_sum{model="yard", version="1"}', values: 0+100x100}
      - {series: 'kernelgate_score_percentile_count{model="yard", version="1"}', values: 0+10x100}
      - {series: 'kernelgate_predictions_total{task="fire", model="yard"}', values: 0+10x100}
    promql_expr_test:
      - {eval_time: 60m, expr: 'ALERTS{alertname="KernelgateScoreDrift", alertstate="firing"}', exp_samples: []}
      - eval_time: 90m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateScoreDrift", alertstate="firing"})
        exp_samples:
          - {labels: '{model="low", version="1", severity="warning"}', value: 1}
          - {labels: '{model="high", version="1", severity="warning"}', value: 1}

  - name: three records in ten are flagged, but not one in twenty or on a few records
    interval: 1m
    input_series:
      - {series: 'kernelgate_predictions_total{task="toll", model="east", outcome="pass"}', values: 0+7x60}
      - {series: 'kernelgate_predictions_total{task="toll", model="east", outcome="inspect"}', values: 0+3x60}
      - {series: 'kernelgate_predictions_total{task="toll", model="west", outcome="pass"}', values: 0+19x60}
      - {series: 'kernelgate_predictions_total{task="toll", model="west", outcome="inspect"}', values: 0+1x60}
      - {series: 'kernelgate_predictions_total{task="toll", model="quiet", outcome="pass"}', values: 0+1x60}
      - {series: 'kernelgate_predictions_total{task="toll", model="quiet", outcome="inspect"}', values: 0+1x60}
    promql_expr_test:
      - {eval_time: 30m, expr: 'ALERTS{alertname="KernelgateInspectRateHigh", alertstate="firing"}', exp_samples: []}
      - eval_time: 55m
        expr: sum without (alertname, alertstate) (ALERTS{alertname="KernelgateInspectRateHigh", alertstate="firing"})
        exp_samples:
          - {labels: '{model="east", severity="warning"}', value: 1}
