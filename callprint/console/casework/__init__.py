"""What pages and the API both do with cases: filter, list, look up and judge them."""
