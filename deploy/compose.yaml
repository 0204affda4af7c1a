# callprint and all that it needs, on one machine. Run ./setup first: see docs/deploy.md.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-callprint: &callprint
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 30s

x-check: &check
  interval: 15s
  timeout: 15s
  retries: 4
  start_period: 2m

services:
  kafka:
    <<: *service
    image: apache/kafka:4.2.1
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:SASL_PLAINTEXT,OUTSIDE:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_OPTS: -Djava.security.auth.login.config=/run/secrets/kafka_login
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # Kafka cannot tell what has been read, so callprint deletes: see CALLPRINT_TRIM_AFTER.
      KAFKA_LOG_RETENTION_MS: "-1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    secrets: [kafka_login, kafka_client]
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 1m
    healthcheck:
      <<: *check
      test:
        - CMD
        - /opt/kafka/bin/kafka-broker-api-versions.sh
        - --bootstrap-server=kafka:19092
        - --command-config=/run/secrets/kafka_client

  neo4j:
    <<: *service
    image: neo4j:5.26.30-community
    environment:
      NEO4J_AUTH_FILE: /run/secrets/neo4j_auth
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGE_CACHE:-2g}
      NEO4J_dbms_usage__report_enabled: "false"
    secrets: [neo4j_auth]
    ports: ["127.0.0.1:7687:7687"]
    volumes: ["neo4j:/data"]
    stop_grace_period: 2m
    healthcheck:
      <<: *check
      test:
        - CMD-SHELL
        - NEO4J_PASSWORD=$$(cut -d/ -f2- /run/secrets/neo4j_auth) cypher-shell -u neo4j 'RETURN 1'

  callprint:
    <<: *callprint
    command: [run]
    # Of two files that set a variable, the later counts.
    env_file: [compose.env, .env]
    secrets: [kafka_password, neo4j_password, identifier_key]
    ports: ["127.0.0.1:9464:9464"]
    depends_on:
      kafka: {condition: service_healthy}
      neo4j: {condition: service_healthy}
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:9464/healthz")

  console:
    <<: *callprint
    command: [console]
    env_file: [compose.env, console.env, .env]
    secrets: [kafka_password, neo4j_password, identifier_key, console_token, console_secret]
    ports: ["127.0.0.1:8050:8050"]
    depends_on:
      # The service creates the store.
      callprint: {condition: service_healthy}
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8050/login")

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.2
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana_password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/callprint.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    secrets: [grafana_password]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  neo4j:
  prometheus:
  grafana:

secrets:
  kafka_password: {file: secrets/kafka_password}
  kafka_login: {file: secrets/kafka_login}
  kafka_client: {file: secrets/kafka_client}
  neo4j_auth: {file: secrets/neo4j_auth}
  neo4j_password: {file: secrets/neo4j_password}
  identifier_key: {file: secrets/identifier_key}
  grafana_password: {file: secrets/grafana_password}
  console_token: {file: secrets/console_token}
  console_secret: {file: secrets/console_secret}
