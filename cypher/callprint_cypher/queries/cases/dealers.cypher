MATCH (c:CallprintCase) WHERE c.dealer IS NOT NULL
WITH toLower(c.dealer) AS dealer, max(c.dealer) AS spelling
RETURN collect(spelling)
