apiVersion: v1
kind: Service
metadata:
  name: kernelgate
spec:
  clusterIP: None  # callers see every pod and spread their calls; one address would pin each caller to one pod
  ports:
    - {name: grpc, port: 8500, targetPort: grpc}
