CREATE CONSTRAINT event_id IF NOT EXISTS FOR (e:Event) REQUIRE e.id IS UNIQUE;
CREATE INDEX event_number IF NOT EXISTS FOR (e:Event) ON (e.number);
CREATE INDEX event_pending IF NOT EXISTS FOR (e:Event) ON (e.pending);
CREATE INDEX line_since IF NOT EXISTS FOR (l:Line) ON (l.since);
CREATE INDEX line_cut IF NOT EXISTS FOR (l:Line) ON (l.cut);
CREATE INDEX line_rank IF NOT EXISTS FOR (l:Line) ON (l.rank);
CREATE INDEX line_name IF NOT EXISTS FOR (l:Line) ON (l.name_key);
CREATE INDEX line_address IF NOT EXISTS FOR (l:Line) ON (l.address_key);
CREATE INDEX line_device IF NOT EXISTS FOR (l:Line) ON (l.device_key);
