// The first closing after a case's last published revision then holds it against its lines.
MATCH (c:CallprintCase) WHERE c.id IN $ids SET c.touched = c.published_on
