"""Labels that a table names in its cells."""
