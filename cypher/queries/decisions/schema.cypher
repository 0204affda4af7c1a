CREATE CONSTRAINT look_id IF NOT EXISTS FOR (k:Look) REQUIRE k.id IS UNIQUE;
CREATE CONSTRAINT tick_tick IF NOT EXISTS FOR (t:Tick) REQUIRE t.tick IS UNIQUE;
CREATE INDEX look_since IF NOT EXISTS FOR (k:Look) ON (k.since);
CREATE INDEX volume_key IF NOT EXISTS FOR (v:Volume) ON (v.tick, v.source);
