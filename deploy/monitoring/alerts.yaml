# `spec` is a plain Prometheus rule file. docs/operations.md says more about each alert.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: kernelgate
spec:
  groups:
    - name: kernelgate-services
      rules:
        - alert: KernelgateNotScraped
          expr: absent(up{job="kernelgate"})
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: Prometheus has no Kernelgate target, so no other alert can fire.
            description: Check that the pods are scheduled, and that Prometheus selects the PodMonitor.

        - alert: KernelgateServiceDown
          expr: |
            max by (namespace, component) (max_over_time(up{job="kernelgate"}[1d]))
            unless max by (namespace, component) (up{job="kernelgate"}) == 1
          for: 3m
          labels: {severity: critical}
          annotations:
            summary: No replica of {{ $labels.component }} answers.
            description: Read its pods' events and the last line of their logs.

        # Without open streams, which end as UNAVAILABLE at every rollout and reconnect.
        - alert: KernelgateCallsFailing
          expr: |
            sum by (namespace, method) (rate(kernelgate_requests_total{
              service="gateway", method!~"Watch.*|StreamRows", code=~"INTERNAL|UNKNOWN|UNAVAILABLE|DEADLINE_EXCEEDED"
            }[5m]))
            / sum by (namespace, method) (rate(kernelgate_requests_total{service="gateway"}[5m])) > 0.02
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value | humanizePercentage }} of {{ $labels.method }} calls fail."
            description: Find the service and the code on the services dashboard, and read that service's log.

        - alert: KernelgateOverloaded
          expr: |
            sum by (namespace, service) (rate(kernelgate_requests_total{code="RESOURCE_EXHAUSTED"}[5m]))
            / sum by (namespace, service) (rate(kernelgate_requests_total[5m])) > 0.02
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.service }} refuses {{ $value | humanizePercentage }} of calls."
            description: Add replicas of the innermost service that refuses.

        - alert: KernelgateQueueSlow
          expr: |
            histogram_quantile(0.95, sum by (namespace, component, queue, le) (rate(kernelgate_queue_wait_seconds_bucket[5m]))) > 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Work waits over a second in the {{ $labels.queue }} queue of {{ $labels.component }}.
            description: Add replicas or CPU to the service that empties this queue.

        - alert: KernelgateStoreFailing
          expr: sum by (namespace) (rate(kernelgate_store_failures_total[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: The model store fails. Loaded models answer, but no new pod gets ready.
            description: Restart nothing. Search the logs for "store failed", and mend the bucket or its credentials.

    - name: kernelgate-jobs
      rules:
        - alert: KernelgateJobsUnreachable
          expr: |
            count by (namespace) (kernelgate_requests_total{service="gateway"})
            unless count by (namespace) (kernelgate_jobs)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The gateway cannot count the jobs, so no training can start.
            description: Check the trainer's pods, and then PostgreSQL.

        - alert: KernelgateJobsWaiting
          expr: max by (namespace) (kernelgate_jobs{state="queued"}) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The job queue has not been empty for an hour.
            description: Run `kernelgate jobs list`; cancel a job that is stuck, or add trainers.

        - alert: KernelgateJobFailed
          expr: |
            max by (namespace) (kernelgate_jobs{state="failed"})
            > max by (namespace) (kernelgate_jobs{state="failed"} offset 30m)
          labels: {severity: info}
          annotations:
            summary: A job failed in the last half hour.
            description: Run `kernelgate jobs list` and `kernelgate jobs show ID` for the cause.

    - name: kernelgate-workloads
      rules:
        - alert: KernelgateFireConfirmed
          expr: sum by (namespace, model) (increase(kernelgate_fire_events_total[5m])) > 0
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.model }} confirmed a fire."
            description: Follow the site's fire procedure. The watcher's event names the camera.

        - alert: KernelgateCannotAssess
          expr: |
            sum by (namespace, model) (rate(kernelgate_predictions_total{outcome=~"cannot_assess|cannot_score"}[10m]))
            / sum by (namespace, model) (rate(kernelgate_predictions_total[10m])) > 0.1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.model }} cannot judge {{ $value | humanizePercentage }} of its inputs."
            description: Read the reason in its answers; look for a covered camera or a changed column.

        # Zero, and not absent, after a gateway has restarted.
        - record: namespace:kernelgate_streams:sum
          expr: sum by (namespace) (kernelgate_streams or 0 * up{job="kernelgate"})

        - alert: KernelgateStreamLost
          expr: namespace:kernelgate_streams:sum < quantile_over_time(0.1, namespace:kernelgate_streams:sum[6h] offset 1h)
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Fewer video streams are open than usual.
            description: Find the watcher that has stopped or whose log reports an outage.

        - alert: KernelgateFramesDropped
          expr: |
            sum by (namespace, workload) (rate(kernelgate_dropped_frames_total[5m]))
            / (sum by (namespace, workload) (kernelgate_streams) > 0) > 10
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Each {{ $labels.workload }} stream drops {{ $value | humanize }} frames a second.
            description: Add features replicas, or use the cameras' smaller streams.

        # Not for fire, which is validated on many fires and then sees almost none.
        - alert: KernelgateScoreDrift
          expr: |
            abs(
              sum by (namespace, model, version) (increase(kernelgate_score_percentile_sum[1h]))
              / (sum by (namespace, model, version) (increase(kernelgate_score_percentile_count[1h])) > 200) - 50
            ) > 25
            unless on (namespace, model) kernelgate_predictions_total{task="fire"}
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: The scores of {{ $labels.model }}@{{ $labels.version }} are unlike those of its validation.
            description: Label some recent inputs and run `kernelgate evaluate`; retrain if the figures have fallen.

        - alert: KernelgateInspectRateHigh
          expr: |
            sum by (namespace, model) (increase(kernelgate_predictions_total{task="toll", outcome="inspect"}[1h]))
            / (sum by (namespace, model) (increase(kernelgate_predictions_total{task="toll"}[1h])) > 200) > 0.2
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.model }} sends {{ $value | humanizePercentage }} of records to inspection."
            description: See whether the reasons name one column, and mend its feed; else retrain on recent records.
