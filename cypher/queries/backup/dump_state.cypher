// Everything but contacts, line events, and the lines that are derived from those events.
MATCH (n:Position|Load|Volume|Tick|Look|Fit|Case|Message|Verdict|Forgotten)
RETURN labels(n)[0], properties(n)
