UNWIND $numbers AS number
MATCH (e:CallprintEvent {number: number}) WHERE e.time < $end
RETURN collect([field IN $fields | e[field]])
