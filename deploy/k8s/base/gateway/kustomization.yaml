apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service, ../autoscaler]
nameSuffix: -gateway
labels:
  - pairs: {app.kubernetes.io/component: gateway}
    includeSelectors: true
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: kernelgate}
      spec:
        template:
          spec:
            containers:
              - name: server
                resources:
                  requests: {cpu: 250m, memory: 512Mi}
                  limits: {cpu: "2", memory: 2Gi}
                env:
                  - {name: KERNELGATE_FEATURES_ADDRESS, value: "dns:///kernelgate-features:8500"}
                  - {name: KERNELGATE_CLASSIFIER_ADDRESS, value: "dns:///kernelgate-classifier:8500"}
                  - {name: KERNELGATE_SEGMENTER_ADDRESS, value: "dns:///kernelgate-segmenter:8500"}
                  - {name: KERNELGATE_ANOMALY_ADDRESS, value: "dns:///kernelgate-anomaly:8500"}
                  - {name: KERNELGATE_TRAINER_ADDRESS, value: "dns:///kernelgate-trainer:8500"}
                  - {name: KERNELGATE_INNER_CA, value: /etc/kernelgate/tls/ca.crt}
                  - name: KERNELGATE_PREDICT_TOKEN
                    valueFrom:
                      secretKeyRef: {name: kernelgate-tokens, key: predict}
                  - name: KERNELGATE_MANAGE_TOKEN
                    valueFrom:
                      secretKeyRef: {name: kernelgate-tokens, key: manage}
  # Anyone may reach the gateway, which demands a token.
  - target: {kind: NetworkPolicy}
    patch: |-
      - {op: remove, path: /spec/ingress/0/from}
