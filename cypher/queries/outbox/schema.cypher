CREATE CONSTRAINT message_id IF NOT EXISTS FOR (m:Message) REQUIRE m.id IS UNIQUE;
CREATE INDEX message_key IF NOT EXISTS FOR (m:Message) ON (m.key);
CREATE INDEX message_unsent IF NOT EXISTS FOR (m:Message) ON (m.unsent);
