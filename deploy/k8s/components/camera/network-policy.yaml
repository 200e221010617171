# It only calls out, so nothing may call it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kernelgate-camera
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: kernelgate-camera}
  policyTypes: [Ingress]
