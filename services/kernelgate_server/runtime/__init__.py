"""What every service has: settings, logs, metrics, access control, queues, errors and a graceful stop."""
