apiVersion: apps/v1
kind: Deployment
metadata:
  name: bordex
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: bordex}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bordex}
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
        - name: proxy
          image: bordex
          args: [serve, --config, /etc/bordex/bordex.toml, --listen, "0.0.0.0:9280", --admin, "0.0.0.0:9281"]
          env:
            - name: BORDEX_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: bordex, key: admin-token}
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: bordex, key: redis-password}
            - name: BORDEX_BROKER
              value: redis://:$(REDIS_PASSWORD)@bordex-redis:6379/0
          ports:
            - {name: search, containerPort: 9280}
            - {name: admin, containerPort: 9281}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Lets the Service stop routing here before the drain begins.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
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
---
apiVersion: v1
kind: Service
metadata:
  name: bordex
spec:
  selector: {app.kubernetes.io/name: bordex}
  ports:
    - {name: search, port: 9280, targetPort: search}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bordex
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: bordex}
