"""One query that SQLite and DuckDB both run."""
