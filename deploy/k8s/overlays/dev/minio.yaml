apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kernelgate-minio
spec:
  serviceName: kernelgate-minio
  selector:
    matchLabels: {app.kubernetes.io/name: minio}
  template:
    metadata:
      labels: {app.kubernetes.io/name: minio}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: minio
          image: minio/minio:RELEASE.2025-01-20T14-49-07Z
          # On one drive, a folder is a bucket.
          command: [sh, -c, "mkdir -p /data/kernelgate && exec minio server /data --address 0.0.0.0:9000"]
          env:
            - {name: HOME, value: /tmp}
            - {name: MINIO_BROWSER, value: "off"}
            - {name: MINIO_UPDATE, value: "off"}
            - name: MINIO_ROOT_USER
              valueFrom:
                secretKeyRef: {name: kernelgate-store, key: AWS_ACCESS_KEY_ID}
            - name: MINIO_ROOT_PASSWORD
              valueFrom:
                secretKeyRef: {name: kernelgate-store, key: AWS_SECRET_ACCESS_KEY}
          ports:
            - {name: s3, containerPort: 9000}
          readinessProbe:
            httpGet: {path: /minio/health/cluster, port: 9000}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: kernelgate-minio
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: minio}
  ports:
    - {name: s3, port: 9000}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kernelgate-minio
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: minio}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9000}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: kernelgate}
