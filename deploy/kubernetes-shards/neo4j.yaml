# Each pod is a server of its own, and one shard. They are no cluster, and copy nothing.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: neo4j
spec:
  # Changing this moves no data: a store grows by `callprint backup` and `restore`.
  replicas: 3
  serviceName: neo4j
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: neo4j, app.kubernetes.io/part-of: callprint}
  template:
    metadata:
      labels: {app.kubernetes.io/name: neo4j, app.kubernetes.io/part-of: callprint}
    spec:
      # The image reads every NEO4J_* variable as a setting.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 7474
        runAsGroup: 7474
        fsGroup: 7474
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: neo4j, app.kubernetes.io/part-of: callprint}
      # The image's own NEO4J_AUTH refuses a password with a slash, and writes it to the log.
      initContainers:
        - name: password
          image: neo4j:5.26.30-community
          command: [neo4j-admin, dbms, set-initial-password, "--", $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: callprint, key: neo4j-password}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      containers:
        - name: neo4j
          image: neo4j:5.26.30-community
          env:
            - {name: NEO4J_server_memory_heap_max__size, value: 4g}
            - {name: NEO4J_server_memory_pagecache_size, value: 8g}
            - {name: NEO4J_dbms_usage__report_enabled, value: "false"}
          ports:
            - {name: bolt, containerPort: 7687}
          readinessProbe:
            tcpSocket: {port: bolt}
          resources:
            requests: {cpu: "2", memory: 14Gi}
            limits: {memory: 14Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: neo4j
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: neo4j, app.kubernetes.io/part-of: callprint}
  ports:
    - {name: bolt, port: 7687}
