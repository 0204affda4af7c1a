CALL tx.setMetaData($tags)
