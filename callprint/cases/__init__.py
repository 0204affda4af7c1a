"""Cases for people and programs to read: explanations, tables and the topics."""
