apiVersion: apps/v1
kind: Deployment
metadata:
  name: wheelhouse
spec:
  selector:
    matchLabels: { app: wheelhouse }
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: wheelhouse }
    spec:
      # Longer than the preStop sleep and WHEELHOUSE_DRAIN_MS together.
      terminationGracePeriodSeconds: 1860
      automountServiceAccountToken: false
      # Service links would be variables named WHEELHOUSE_*.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        # Chrome's sandbox needs user namespaces, which the runtime's default profile forbids.
        seccompProfile: { type: Unconfined }
      containers:
        - name: wheelhouse
          image: wheelhouse
          envFrom:
            - configMapRef: { name: wheelhouse }
            - secretRef: { name: wheelhouse }
          env:
            # Viewers connect here for video. Where they cannot reach a machine's own address, set up TURN.
            - name: WHEELHOUSE_MEDIA_ADDRESS
              valueFrom:
                fieldRef: { fieldPath: status.hostIP }
          ports:
            - { name: http, containerPort: 8787 }
            # A host port also keeps each machine to one node.
            - { name: media-udp, containerPort: 40000, hostPort: 40000, protocol: UDP }
            - { name: media-tcp, containerPort: 40000, hostPort: 40000, protocol: TCP }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /livez, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            # Time for the load balancer to stop sending calls here.
            preStop:
              exec: { command: [sleep, '10'] }
          resources:
            requests: { cpu: '7', memory: 26Gi }
            limits: { memory: 26Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: wheelhouse-data }
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: wheelhouse
spec:
  selector: { app: wheelhouse }
  ports:
    - { name: http, port: 80, targetPort: http }
---
# User 1000 must be able to write to it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: wheelhouse-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 100Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wheelhouse
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: wheelhouse }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: wheelhouse
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: wheelhouse }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
    # Needs a custom metrics adapter that serves it from Prometheus.
    - type: Pods
      pods:
        metric: { name: wheelhouse_session_load }
        target: { type: AverageValue, averageValue: 700m }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - { type: Pods, value: 1, periodSeconds: 300 }
