apiVersion: apps/v1
kind: Deployment
metadata:
  name: bordex-worker
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: bordex-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bordex-worker}
    spec:
      automountServiceAccountToken: false
      # Kubernetes would set BORDEX_PORT and the like, which are not settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 60
      containers:
        - name: worker
          image: bordex
          args: [worker, --config, /etc/bordex/bordex.toml, --processes, "2"]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: bordex, key: redis-password}
            - name: BORDEX_BROKER
              value: redis://:$(REDIS_PASSWORD)@bordex-redis:6379/0
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/bordex, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: bordex}
        - name: tmp
          emptyDir: {}
