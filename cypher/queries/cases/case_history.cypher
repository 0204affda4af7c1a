MATCH (m:CallprintMessage {key: $id}) WHERE m.kind = 'alerts' RETURN 'alert' AS kind, m.body AS body
UNION ALL MATCH (v:CallprintVerdict {case_id: $id}) RETURN 'verdict' AS kind, v.body AS body
