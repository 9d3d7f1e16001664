apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - server.yaml
  - network.yaml
images:
  - name: interlock
    newTag: 0.2.0
# The folder is mounted whole, so an edit reaches running servers, which reload it.
configMapGenerator:
  - name: interlock-policy
    files: [interlock.toml]
    options:
      disableNameSuffixHash: true
