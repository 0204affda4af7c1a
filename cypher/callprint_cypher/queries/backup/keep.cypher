// The backup may not know of the present store's erasures.
MATCH (f:CallprintForgotten) SET f.pending = true
