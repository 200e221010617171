# Metrics need no token and hold model and class names, so only Prometheus may read them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kernelgate-metrics
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: kernelgate}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9500}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
          podSelector:
            matchLabels: {app.kubernetes.io/name: prometheus}
