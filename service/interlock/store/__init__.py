"""Tables, migrations and queries, with one code path for SQLite and Postgres."""
