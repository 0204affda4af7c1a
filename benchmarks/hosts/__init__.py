"""Three brokers, three shards, two services and a console, each on a host of its own."""
