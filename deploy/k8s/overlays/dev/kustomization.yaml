# One replica of each service, with its own PostgreSQL and S3 server. Run make-secrets.sh first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kernelgate-dev
resources: [../../base, postgres.yaml, minio.yaml]
images:
  - {name: kernelgate, newTag: 0.1.0}
replicas:
  - {name: kernelgate-trainer, count: 1}
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: |-
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 2}
secretGenerator:
  - name: kernelgate-tls
    type: kubernetes.io/tls
    files: [secrets/ca.crt, secrets/tls.crt, secrets/tls.key]
  - name: kernelgate-tokens
    files: [secrets/predict, secrets/manage, secrets/inner]
  - name: kernelgate-database
    envs: [secrets/database.env]
  - name: kernelgate-store
    envs: [secrets/store.env]
    literals:
      - KERNELGATE_STORE=s3://kernelgate
      - AWS_ENDPOINT_URL=http://kernelgate-minio:9000
      - AWS_ALLOW_HTTP=true
      - AWS_REGION=us-east-1
