apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service, ../autoscaler]
nameSuffix: -segmenter
labels:
  - pairs: {app.kubernetes.io/component: segmenter}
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
                  limits: {cpu: "2", memory: 2560Mi}
