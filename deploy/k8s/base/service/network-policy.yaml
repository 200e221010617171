# Egress is open, since a policy cannot name the bucket's or the database's host.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kernelgate
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: kernelgate}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8500}]
      from:
        - podSelector:
            matchExpressions:  # Kustomize would rewrite matchLabels to each service's own
              - {key: app.kubernetes.io/name, operator: In, values: [kernelgate]}
              - {key: app.kubernetes.io/component, operator: In, values: [gateway]}
