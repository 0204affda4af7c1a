// The end of the lease names the turn that is under way, if any is.
MATCH (s:Store {name: 'callprint'}) WHERE s.webhooks_until > timestamp() RETURN s.webhooks_until
