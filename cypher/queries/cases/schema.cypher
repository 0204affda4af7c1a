CREATE CONSTRAINT callprint_case_id IF NOT EXISTS FOR (c:CallprintCase) REQUIRE c.id IS UNIQUE;
CREATE CONSTRAINT callprint_verdict_id IF NOT EXISTS FOR (v:CallprintVerdict) REQUIRE v.id IS UNIQUE;
CREATE INDEX callprint_case_since IF NOT EXISTS FOR (c:CallprintCase) ON (c.new_since);
CREATE INDEX callprint_case_new IF NOT EXISTS FOR (c:CallprintCase) ON (c.new_number);
CREATE INDEX callprint_case_old IF NOT EXISTS FOR (c:CallprintCase) ON (c.old_number);
CREATE INDEX callprint_case_touched IF NOT EXISTS FOR (c:CallprintCase) ON (c.touched);
CREATE INDEX callprint_case_place IF NOT EXISTS FOR (c:CallprintCase) ON (c.place);
CREATE INDEX callprint_verdict_case IF NOT EXISTS FOR (v:CallprintVerdict) ON (v.case_id);
