apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [settings.yaml, ingest.yaml, detect.yaml, metrics.yaml, console.yaml]
images:
  # Set newName to where you pushed the image.
  - name: callprint
    newName: registry.example/callprint
    newTag: 0.3.0
