# Redis is in memory only. No search fails when it is lost, but batch jobs go with it:
# to keep them, add a volume at /data and `--appendonly yes`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bordex-redis
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: bordex-redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bordex-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:8.2.2-alpine
          args: [--requirepass, $(REDIS_PASSWORD), --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: bordex, key: redis-password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: bordex-redis
spec:
  selector: {app.kubernetes.io/name: bordex-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
