apiVersion: apps/v1
kind: Deployment
metadata:
  name: kernelgate
spec:
  # Callers find pods by DNS, which clusters commonly cache for 30 s. An old pod stays until its successor is known.
  minReadySeconds: 35
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # they would be KERNELGATE_* variables, and unknown ones are refused
      terminationGracePeriodSeconds: 35  # 5 s of drain, 20 s for calls in progress, and time to stop
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: kernelgate}
      containers:
        - name: server
          image: kernelgate
          args: [serve, $(SERVICE)]
          env:
            - name: SERVICE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}
            - {name: KERNELGATE_LISTEN, value: "0.0.0.0:8500"}
            - {name: KERNELGATE_PROBE_LISTEN, value: "0.0.0.0:8600"}
            - {name: KERNELGATE_METRICS_LISTEN, value: "0.0.0.0:9500"}
            - {name: KERNELGATE_TLS_CERT, value: /etc/kernelgate/tls/tls.crt}
            - {name: KERNELGATE_TLS_KEY, value: /etc/kernelgate/tls/tls.key}
            - {name: KERNELGATE_DRAIN_SECONDS, value: "5"}
            - {name: KERNELGATE_CACHE_MIB, value: "256"}
            - name: KERNELGATE_INNER_TOKEN
              valueFrom:
                secretKeyRef: {name: kernelgate-tokens, key: inner}
            # By its key, so that a Secret without it stops the pod, which would else keep models on its own disk.
            - name: KERNELGATE_STORE
              valueFrom:
                secretKeyRef: {name: kernelgate-store, key: KERNELGATE_STORE}
          envFrom:
            - secretRef: {name: kernelgate-store}
          ports:
            - {name: grpc, containerPort: 8500}
            - {name: probes, containerPort: 8600}
            - {name: metrics, containerPort: 9500}
          startupProbe:  # five minutes to load the live models and compile their kernels
            grpc: {port: 8600}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc: {port: 8600}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 8600, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/kernelgate/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: kernelgate-tls, defaultMode: 0440}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
