// It changes with every erasure, hold and change of settings.
CALL () { MATCH (f:CallprintForgotten) RETURN sum(f.through) AS erasures }
CALL () { MATCH (h:CallprintHold) RETURN sum(toInteger(1000 * h.time)) AS holds }
RETURN [erasures, holds, COUNT { (:CallprintSettings) }]
