// A row for each match, and one with an id for each verdict. An erased case's clearing is no match.
MATCH (m:CallprintMessage) WHERE m.key IN $ids AND m.kind IN $kinds AND m.expires IS NULL
RETURN m.key AS case_id, m.kind AS kind, m.body AS body, null AS id, null AS revision,
       null AS effective
UNION ALL
MATCH (v:CallprintVerdict) WHERE v.case_id IN $ids
RETURN v.case_id AS case_id, 'verdicts' AS kind, v.body AS body, v.id AS id,
       v.revision AS revision, v.effective AS effective
