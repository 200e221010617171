apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service, ../autoscaler]
nameSuffix: -features
labels:
  - pairs: {app.kubernetes.io/component: features}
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
                  requests: {cpu: 500m, memory: 640Mi}
                  limits: {cpu: "2", memory: 2Gi}
