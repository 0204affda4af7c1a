MATCH (l:CallprintLine) WHERE $lo <= l.since < $hi AND l.dealer IS NOT NULL
WITH toLower(l.dealer) AS dealer, max(l.dealer) AS spelling, count(*) AS lines
RETURN spelling, lines
