# One address for each replica of the StatefulSet, in order. The order is part of the store.
apiVersion: v1
kind: ConfigMap
metadata:
  name: callprint
data:
  CALLPRINT_NEO4J_URI: bolt://neo4j-0.neo4j:7687
  CALLPRINT_NEO4J_SHARDS: bolt://neo4j-1.neo4j:7687,bolt://neo4j-2.neo4j:7687
