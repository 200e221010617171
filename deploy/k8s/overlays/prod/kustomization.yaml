# For your own PostgreSQL and bucket. Create the four Secrets that docs/operations.md lists, and name your image below.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kernelgate
resources: [../../base]
images:
  - {name: kernelgate, newName: kernelgate, newTag: 0.1.0}
# components: [../../components/monitoring, ../../components/camera]
