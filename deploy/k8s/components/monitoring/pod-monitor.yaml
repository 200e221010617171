# Not a ServiceMonitor, whose own `service` label would displace the metrics'.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: kernelgate
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: kernelgate}
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], targetLabel: component}
