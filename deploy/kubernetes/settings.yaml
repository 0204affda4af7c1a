# Any setting in docs/settings.md may be added. Secrets go in the Secret named callprint.
apiVersion: v1
kind: ConfigMap
metadata:
  name: callprint
data:
  CALLPRINT_KAFKA_SERVERS: kafka:9092
  CALLPRINT_NEO4J_URI: bolt://neo4j:7687
  # Any further shards, in order, with commas between.
  CALLPRINT_NEO4J_SHARDS: ""
  CALLPRINT_NEO4J_PASSWORD_FILE: /etc/callprint/neo4j-password
  # To store identifiers, add the key to the Secret, and set /etc/callprint/identifier-key here.
  CALLPRINT_IDENTIFIER_KEY_FILE: ""
  # The first day of the call history. It may stay empty if `callprint load` has made the store.
  CALLPRINT_START: ""
  # The addresses or networks of the TLS proxy before the console, with commas between. Until they
  # are named, the audit log has the proxy's address for every user.
  CALLPRINT_CONSOLE_PROXIES: ""
  CALLPRINT_LOG_FORMAT: json
