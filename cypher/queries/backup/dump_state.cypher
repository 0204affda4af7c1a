// Everything but contacts, line events, and the lines that are derived from those events.
UNWIND $labels AS label
CALL (label) { MATCH (n:$('Callprint' + label)) RETURN properties(n) AS node }
RETURN label, node
