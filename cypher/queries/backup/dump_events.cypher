MATCH (e:Event) RETURN properties(e)
