# Two further Neo4j servers, for three shards in all. See docs/deploy.md.

x-shard: &shard
  image: neo4j:5.26.30-community
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local
  environment:
    NEO4J_AUTH_FILE: /run/secrets/neo4j_auth
    NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
    NEO4J_server_memory_pagecache_size: ${NEO4J_PAGE_CACHE:-2g}
    NEO4J_dbms_usage__report_enabled: "false"
  secrets: [neo4j_auth]
  stop_grace_period: 2m
  healthcheck:
    interval: 15s
    timeout: 15s
    retries: 4
    start_period: 2m
    test:
      - CMD-SHELL
      - NEO4J_PASSWORD=$$(cut -d/ -f2- /run/secrets/neo4j_auth) cypher-shell -u neo4j 'RETURN 1'

x-variables: &variables
  CALLPRINT_NEO4J_SHARDS: ${CALLPRINT_NEO4J_SHARDS:-bolt://neo4j-2:7687,bolt://neo4j-3:7687}

services:
  neo4j-2:
    <<: *shard
    ports: ["127.0.0.1:7688:7687"]
    volumes: ["neo4j-2:/data"]

  neo4j-3:
    <<: *shard
    ports: ["127.0.0.1:7689:7687"]
    volumes: ["neo4j-3:/data"]

  callprint:
    environment: *variables
    depends_on:
      neo4j-2: {condition: service_healthy}
      neo4j-3: {condition: service_healthy}

  console:
    environment: *variables

volumes:
  neo4j-2:
  neo4j-3:
