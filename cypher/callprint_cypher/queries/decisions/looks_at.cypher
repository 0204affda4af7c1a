UNWIND $ids AS id
MATCH (k:CallprintLook {id: id})
RETURN collect(k.body)
