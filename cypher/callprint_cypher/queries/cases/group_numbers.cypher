MATCH (c:CallprintCase) WHERE c.group IN $groups RETURN collect(c.new_number)
