apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
nameSuffix: -trainer
labels:
  - pairs: {app.kubernetes.io/component: trainer}
    includeSelectors: true
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: kernelgate}
      spec:
        replicas: 2
        template:
          spec:
            containers:
              - name: server
                resources:
                  requests: {cpu: 500m, memory: 2Gi}
                  limits: {cpu: "2", memory: 4Gi}
                env:
                  - name: KERNELGATE_DATABASE
                    valueFrom:
                      secretKeyRef: {name: kernelgate-database, key: url}
            volumes:
              - name: tmp
                emptyDir: {sizeLimit: 40Gi}  # eight uploads and the running job's data set, of up to 4 GiB each
