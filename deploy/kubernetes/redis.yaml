apiVersion: apps/v1
kind: Deployment
metadata:
  name: wheelhouse-redis
spec:
  replicas: 1
  # Two at once would be two directories.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: wheelhouse-redis }
  template:
    metadata:
      labels: { app: wheelhouse-redis }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: redis
          image: valkey/valkey:8
          # The nodes rebuild the directory, so nothing is saved.
          args: [valkey-server, --save, '']
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 2
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: wheelhouse-redis
spec:
  selector: { app: wheelhouse-redis }
  ports:
    - { name: redis, port: 6379 }
---
# Whoever can write to the directory decides where calls, and their tokens, are sent.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: wheelhouse-redis
spec:
  podSelector:
    matchLabels: { app: wheelhouse-redis }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: wheelhouse }
      ports:
        - port: 6379
