CREATE CONSTRAINT callprint_number_id IF NOT EXISTS FOR (n:CallprintNumber) REQUIRE n.id IS UNIQUE;
