# See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - nodes.yaml
  - redis.yaml
images:
  - name: wheelhouse
    newName: registry.example.com/wheelhouse
    newTag: 0.1.0
configMapGenerator:
  - name: wheelhouse
    literals:
      - WHEELHOUSE_PUBLIC_URL=https://browser.example.com
      - WHEELHOUSE_REDIS_URL=redis://wheelhouse-redis:6379
      - WHEELHOUSE_MAX_SESSIONS=25
      - WHEELHOUSE_DRAIN_MS=1800000
