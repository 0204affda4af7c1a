// Those of the cases that have a revision from this closing or a later one, as after a restore.
MATCH (c:CallprintCase) WHERE c.id IN $ids AND c.published_on > $tick RETURN collect(c.id)
