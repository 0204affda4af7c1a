CREATE CONSTRAINT callprint_forgotten_id IF NOT EXISTS FOR (f:CallprintForgotten) REQUIRE f.id IS UNIQUE;
