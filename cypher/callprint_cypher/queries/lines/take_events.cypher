// Some numbers with an event that is due. None of their events so far is pending any longer.
MATCH (due:CallprintEvent) WHERE due.pending <= $tick
WITH DISTINCT due.number AS number LIMIT $count
MATCH (e:CallprintEvent {number: number}) WHERE e.time < $end
REMOVE e.pending
RETURN collect(DISTINCT number)
