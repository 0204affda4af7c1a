UNWIND $events AS event
MERGE (e:Event {id: event.id})
ON CREATE SET e = event
