// Once a case has gone, only these numbers find the entries of those who saw it.
MATCH (a:CallprintAudit) WHERE any(id IN a.cases WHERE $cases[id] IS NOT NULL)
SET a.numbers = COLLECT {
  UNWIND [a.numbers] + [id IN a.cases | $cases[id]] AS numbers
  UNWIND numbers AS number
  RETURN DISTINCT number
}
