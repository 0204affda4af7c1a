# callprint with three Neo4j servers of its own. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../kubernetes, neo4j.yaml]
patches:
  - path: settings.yaml
