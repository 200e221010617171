# The six services. Each takes the objects in service/, and adds its name, its resources and its own settings.
# docs/operations.md gives the measurements behind the resources.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, gateway, features, classifier, segmenter, anomaly, trainer]
