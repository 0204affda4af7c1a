// What changes with any case, verdict or closing; with the line events; and with any erasure.
MATCH (s:Store {name: 'callprint'})
CALL () { MATCH (c:CallprintCase) RETURN count(c) AS cases }
CALL () { MATCH (e:CallprintEvent) RETURN count(e) AS events }
RETURN cases, [s.messages, s.closed], [events, s.prunings], [s.epoch, s.erasures]
