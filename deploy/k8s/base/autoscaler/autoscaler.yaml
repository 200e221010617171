apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kernelgate
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: kernelgate}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}  # of the request, which is all that a full node gives
  behavior:
    scaleDown:  # one at a time, since each removal makes streams reconnect
      policies: [{type: Pods, value: 1, periodSeconds: 120}]
