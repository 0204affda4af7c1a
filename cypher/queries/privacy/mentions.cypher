MATCH (n:Look|Message|Verdict) WHERE n.body CONTAINS $text
RETURN elementId(n), labels(n)[0], n.kind, n.body
