CREATE CONSTRAINT callprint_forgotten_id IF NOT EXISTS FOR (f:CallprintForgotten) REQUIRE f.id IS UNIQUE;
CREATE INDEX callprint_event_other IF NOT EXISTS FOR (e:CallprintEvent) ON (e.other);
CREATE INDEX callprint_message_case IF NOT EXISTS FOR (m:CallprintMessage) ON (m.case_id);
CREATE INDEX callprint_message_expires IF NOT EXISTS FOR (m:CallprintMessage) ON (m.expires);
