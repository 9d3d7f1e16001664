"""How every connection is set up, whether or not SQLAlchemy makes it. This stays quick to import."""

import sqlite3

TIMEOUT_SECONDS = 5
"""How long to wait for a lock or a connection before a call fails as unavailable."""
POSTGRES_DEFAULTS = {
    "application_name": "interlock",
    "client_encoding": "utf8",
    "connect_timeout": str(TIMEOUT_SECONDS),
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
}
"""Connection parameters that a URL's query may override."""


def add_sqlite_functions(connection: sqlite3.Connection) -> None:
    """SQLite's own `lower` knows only ASCII."""
    connection.create_function("unicode_lower", 1, str.lower, deterministic=True)
