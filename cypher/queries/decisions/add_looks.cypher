UNWIND $looks AS look
MERGE (k:Look {id: look.id}) SET k = look
