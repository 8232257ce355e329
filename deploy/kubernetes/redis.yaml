# No search fails while Redis is away. The volume keeps batch jobs and embeddings across its restarts.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: bordex-redis
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bordex-redis
spec:
  replicas: 1
  strategy: {type: Recreate} # two must never write to the one volume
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
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: bordex-redis}
      containers:
        - name: redis
          image: redis:8.2.2-alpine
          args: [--requirepass, $(REDIS_PASSWORD), --dir, /data, --appendonly, "yes",
                 --maxmemory, 256mb, --maxmemory-policy, volatile-lru]
          volumeMounts:
            - {name: data, mountPath: /data}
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
