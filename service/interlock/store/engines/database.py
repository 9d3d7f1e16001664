"""What the store needs of a database engine."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event

Row = tuple[object, ...]
Rows = Sequence[Row]


class Change(NamedTuple):
    """A statement that writes to one table, in the driver's own terms, which spares SQLAlchemy's work."""

    sql: str
    values: Any


class OnConflict(NamedTuple):
    """What an insert does to a row whose key is taken. With no columns, it fails."""

    replace: tuple[str, ...] = ()
    add: tuple[str, ...] = ()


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

    def insertion(self, table: Table, rows: Rows, on_conflict: OnConflict) -> Change:
        """Inserts whole rows the quickest way that the engine has."""
        raise NotImplementedError

    def update(self, table: Table, key: object, values: Mapping[str, object]) -> Change:
        """Sets some columns of the row with this key."""
        raise NotImplementedError

    def apply(self, connection: Connection, changes: Collection[Change], announces: bool) -> None:
        """Make changes, each to another table. If it `announces`, other processes hear of the commit."""
        raise NotImplementedError

    def lock_schema(self, connection: Connection) -> None:
        """Keep other processes from migrating until this transaction ends."""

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
def insert_sql(table: Table, source: str, on_conflict: OnConflict) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    key = ", ".join(column.name for column in table.primary_key)
    updates = [f"{name} = excluded.{name}" for name in on_conflict.replace]
    updates += [f"{name} = {table.name}.{name} + excluded.{name}" for name in on_conflict.add]
    upsert = f" ON CONFLICT ({key}) DO UPDATE SET {', '.join(updates)}" if updates else ""
    return f"INSERT INTO {table.name} ({names}) {source}{upsert}"


@cache
def update_sql(table: Table, names: tuple[str, ...], placeholder: str) -> str:
    """The last placeholder is for the key."""
    [key] = table.primary_key
    settings = ", ".join(f'"{name}" = {placeholder}' for name in names)
    return f"UPDATE {table.name} SET {settings} WHERE {key.name} = {placeholder}"
