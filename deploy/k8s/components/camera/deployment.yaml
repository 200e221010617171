apiVersion: apps/v1
kind: Deployment
metadata:
  name: kernelgate-camera
spec:
  replicas: 1
  strategy: {type: Recreate}  # two watchers would report every event twice
  selector:
    matchLabels: {app.kubernetes.io/name: kernelgate-camera}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kernelgate-camera}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: watch
          image: kernelgate
          args: [watch, $(MODEL), $(CAMERA_URL), --events, --json, --on-event=$(WEBHOOK)]
          env:
            - {name: KERNELGATE_GATEWAY, value: "dns:///kernelgate-gateway:8500"}
            - {name: KERNELGATE_CA, value: /etc/kernelgate/tls/ca.crt}
            - name: KERNELGATE_TOKEN
              valueFrom:
                secretKeyRef: {name: kernelgate-camera, key: token}
            - name: MODEL
              valueFrom:
                secretKeyRef: {name: kernelgate-camera, key: model}
            - name: CAMERA_URL
              valueFrom:
                secretKeyRef: {name: kernelgate-camera, key: url}
            - name: WEBHOOK
              valueFrom:
                secretKeyRef: {name: kernelgate-camera, key: webhook}
          resources:
            requests: {cpu: 750m, memory: 384Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: ca, mountPath: /etc/kernelgate/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: ca
          secret:
            secretName: kernelgate-tls
            items: [{key: ca.crt, path: ca.crt}]  # and not the services' private key
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
