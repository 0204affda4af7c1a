"""The steps from format 3 to format 4. `schema.MIGRATIONS` lists them."""
