# Watches one camera. The Secret kernelgate-camera holds its url, the model's name, a predict token and a webhook.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [deployment.yaml, network-policy.yaml]
