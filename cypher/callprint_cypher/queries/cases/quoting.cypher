// `named` has each number that the case names on a line of its own.
MATCH (c:CallprintCase) USING TEXT INDEX c:CallprintCase(named) WHERE c.named CONTAINS $line
RETURN collect(c.id)
