"""Connections. All that differs between SQLite and Postgres is in this package."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from interlock.store.engines.database import Database, DatabaseError
from interlock.store.engines.postgres import Postgres
from interlock.store.engines.sqlite import Sqlite

__all__ = ["Database", "DatabaseError", "Postgres", "Sqlite", "connect"]


def connect(location: str) -> Database:
    """`location` is a `postgresql://` or `sqlite:///` URL, or the path of a SQLite file."""
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (ArgumentError, ValueError):
        raise DatabaseError("the database URL is malformed; use postgresql://USER@HOST/NAME") from None
    if "@" in (url.host or ""):
        raise DatabaseError("the database URL has more than one `@`; write one in a password as %40")
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        return Postgres(url)
    if backend != "sqlite":
        raise DatabaseError(f"`{backend}` is not supported; use a postgresql:// or sqlite:/// URL")
    if not url.database or url.database == ":memory:":
        raise DatabaseError("approvals must outlive the process; name a file, as in sqlite:///interlock.db")
    return Sqlite(Path(url.database).expanduser().resolve())
