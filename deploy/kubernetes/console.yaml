# The analysts' console. It speaks plain HTTP, so let only a TLS proxy reach its Service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: callprint-console
spec:
  replicas: 1
  # A new release may migrate the store, so it must not run beside the old one.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: callprint, app.kubernetes.io/component: console}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: callprint
        app.kubernetes.io/component: console
    spec:
      # A Service named callprint-x would set CALLPRINT_X_PORT, which callprint reads as a setting.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: console
          image: callprint
          args: [console]
          envFrom:
            - configMapRef: {name: callprint}
          env:
            - {name: CALLPRINT_CONSOLE_USERS, value: /etc/callprint-console/users}
            - {name: CALLPRINT_CONSOLE_SECRET_FILE, value: /etc/callprint-console/secret}
            - {name: CALLPRINT_CONSOLE_HTTPS, value: "true"}
          ports:
            - {name: http, containerPort: 8050}
          # The port opens only once the store has been checked, and perhaps migrated.
          startupProbe:
            httpGet: {path: /login, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /login, port: http}
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 20
          readinessProbe:
            httpGet: {path: /login, port: http}
            periodSeconds: 10
            timeoutSeconds: 10
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            # It keeps the debt ledger in memory, twice over while that is renewed.
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /etc/callprint, readOnly: true}
            - {name: logins, mountPath: /etc/callprint-console, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: callprint, defaultMode: 0440}
        - name: logins
          secret: {secretName: callprint-console, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: callprint-console
spec:
  selector: {app.kubernetes.io/name: callprint, app.kubernetes.io/component: console}
  ports:
    - {name: http, port: 8050, targetPort: http}
