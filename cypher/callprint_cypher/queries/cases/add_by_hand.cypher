// Nothing is queued, but the count of messages tells readers that a case has changed.
MATCH (s:Store {name: 'callprint'}) SET s.messages = s.messages + 1
MERGE (m:CallprintMessage {id: $message.id}) ON CREATE SET m = $message
