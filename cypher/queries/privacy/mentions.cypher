MATCH (n:CallprintLook|CallprintMessage|CallprintVerdict) WHERE n.body CONTAINS $text
RETURN elementId(n), replace(labels(n)[0], 'Callprint', ''), n.kind, n.body
