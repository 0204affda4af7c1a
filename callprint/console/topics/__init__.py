"""What the console does with Kafka, in the background, so that no page waits for it."""
