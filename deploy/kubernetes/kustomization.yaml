# Build the Dockerfile, push it, name the image below, edit bordex.toml, and then:
#   kubectl create secret generic bordex --from-literal=admin-token="$(openssl rand -hex 24)" \
#       --from-literal=redis-password="$(openssl rand -hex 24)"
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - proxy.yaml
  - worker.yaml
  - redis.yaml
# The generated name holds a hash, so a changed file rolls the pods and `kubectl rollout undo` restores it.
configMapGenerator:
  - name: bordex
    files:
      - bordex.toml
images:
  - name: bordex
    newName: registry.example.com/bordex
    newTag: 0.1.0
