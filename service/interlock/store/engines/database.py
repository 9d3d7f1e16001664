"""What the store needs of a database engine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event

Row = tuple[object, ...]
Rows = Sequence[Row]


class DatabaseError(Exception):
    """The database cannot be opened. The message says why."""


class Database:
    """An engine for reads, which never open a transaction, and one for writes."""

    reader: Engine
    writer: Engine
    file: Path | None = None
    _begin_frozen_view: str

    def __init__(self, url: URL, **options: Any) -> None:
        self.url = url
        self.reader = create_engine(url, isolation_level="AUTOCOMMIT", hide_parameters=True, **options)
        self.writer = create_engine(url, hide_parameters=True, **options)
        for engine in (self.reader, self.writer):
            event.listen(engine, "connect", self._prepare)

    def _prepare(self, driver: Any, record: Any) -> None:
        raise NotImplementedError

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.writer.begin() as connection:
            yield connection

    @contextmanager
    def frozen_view(self) -> Iterator[Connection]:
        """A connection whose reads all see the database as it was at the first, and hold up no writer."""
        with self.reader.connect() as connection:
            connection.exec_driver_sql(self._begin_frozen_view)
            try:
                yield connection
            finally:
                connection.exec_driver_sql("ROLLBACK")

    def insert(self, connection: Connection, table: Table, rows: Rows, or_update: tuple[str, ...]) -> None:
        """Insert rows the quickest way that the engine has, with none of SQLAlchemy's work on each value."""
        raise NotImplementedError

    def lock_schema(self, connection: Connection) -> None:
        """Keep other processes from migrating until this transaction ends."""

    def update(self, connection: Connection, table: Table, values: Row, announces: bool) -> None:
        """Set all but the key in a table's one row. If it `announces`, others hear of the commit."""
        raise NotImplementedError

    async def listen(self, heard: Callable[[], None]) -> None:
        """Call `heard` at others' announcements, until cancelled. Polling makes up for any missed."""

    def has_vanished(self) -> bool:
        """Whether its file was deleted or replaced, so that no other process will see what is written."""
        return False

    def close(self) -> None:
        self.drop_connections()

    def drop_connections(self) -> None:
        """Later calls connect anew."""
        self.reader.dispose()
        self.writer.dispose()


@cache
def insert_sql(table: Table, source: str, or_update: tuple[str, ...]) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    key = ", ".join(column.name for column in table.primary_key)
    updates = ", ".join(f"{name} = excluded.{name}" for name in or_update)
    upsert = f" ON CONFLICT ({key}) DO UPDATE SET {updates}" if updates else ""
    return f"INSERT INTO {table.name} ({names}) {source}{upsert}"


@cache
def update_sql(table: Table, placeholder: str) -> str:
    settings = (f'"{column.name}" = {placeholder}' for column in table.columns if not column.primary_key)
    return f"UPDATE {table.name} SET {', '.join(settings)}"
