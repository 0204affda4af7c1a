// `but` lists lanes to leave out: a case's id, or that and '/signal'.
CALL () { MATCH (n:CallprintMessage {due: true}) RETURN n UNION ALL MATCH (n:CallprintVerdict {due: true}) RETURN n }
WITH n, coalesce(n.kind, 'verdicts') AS kind, coalesce(n.key, n.case_id) AS case_id
WHERE CASE kind WHEN 'signals' THEN $signals AND NOT case_id + '/signal' IN $but
                ELSE $cases AND NOT case_id IN $but END
RETURN n.place, n.id, kind, case_id, n.body ORDER BY n.place LIMIT $count
