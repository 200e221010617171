"""Every Prometheus metric. Labels come from closed sets: a model's name appears only once the model has loaded."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

REQUESTS = Counter("kernelgate_requests_total", "Calls that ended, by status code.", ["service", "method", "code"])
REQUEST_SECONDS = Histogram(
    "kernelgate_request_seconds", "How long calls took.", ["service", "method"], buckets=_SECONDS
)
BATCH_ROWS = Histogram(
    "kernelgate_batch_rows", "Rows scored in one batch.", ["queue"], buckets=(1, 2, 4, 8, 16, 64, 256, 1024, 4096)
)
QUEUE_WAIT_SECONDS = Histogram(
    "kernelgate_queue_wait_seconds",
    "How long the oldest work waited for a batch or a thread.",
    ["queue"],
    buckets=_SECONDS,
)
PREDICTIONS = Counter(
    "kernelgate_predictions_total", "Answers, by label, verdict or state.", ["task", "model", "version", "outcome"]
)
SCORE_PERCENTILE = Histogram(
    "kernelgate_score_percentile",
    "Where a sample of scores falls among the model's validation scores. Without drift the mean is 50.",
    ["model", "version"],
    buckets=(10, 25, 50, 75, 90),
)
STREAMS = Gauge("kernelgate_streams", "Open video streams.", ["workload"])
DROPPED_FRAMES = Counter("kernelgate_dropped_frames_total", "Frames that clients dropped to keep up.", ["workload"])
FIRE_EVENTS = Counter("kernelgate_fire_events_total", "Confirmed fires.", ["model"])
JOBS = Gauge("kernelgate_jobs", "Jobs that have not ended or that ended in the last day.", ["state"])
STORE_FAILURES = Counter("kernelgate_store_failures_total", "Reads and writes of the model store that failed.")
