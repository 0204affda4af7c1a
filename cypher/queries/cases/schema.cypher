CREATE CONSTRAINT case_id IF NOT EXISTS FOR (c:Case) REQUIRE c.id IS UNIQUE;
CREATE CONSTRAINT verdict_id IF NOT EXISTS FOR (v:Verdict) REQUIRE v.id IS UNIQUE;
CREATE INDEX case_since IF NOT EXISTS FOR (c:Case) ON (c.new_since);
CREATE INDEX case_new IF NOT EXISTS FOR (c:Case) ON (c.new_number);
CREATE INDEX case_old IF NOT EXISTS FOR (c:Case) ON (c.old_number);
CREATE INDEX case_touched IF NOT EXISTS FOR (c:Case) ON (c.touched);
CREATE INDEX case_place IF NOT EXISTS FOR (c:Case) ON (c.place);
CREATE INDEX verdict_case IF NOT EXISTS FOR (v:Verdict) ON (v.case_id);
