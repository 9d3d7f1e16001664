"""Connections. All that differs between SQLite and Postgres is here."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock
from sqlalchemy import URL, Connection, Dialect, Engine, Table, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

TIMEOUT_SECONDS = 5
"""How long to wait for a lock or a connection before a call fails as unavailable."""
CHANNEL = "interlock_prompts"
_MIGRATION_LOCK = int.from_bytes(b"interloc")
_POSTGRES_DEFAULTS = {
    "application_name": "interlock",
    "client_encoding": "utf8",
    "connect_timeout": str(TIMEOUT_SECONDS),
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
}
# Every query has an index to use. A plan that was cached while a table was small would go on scanning it.
_POSTGRES_SETUP = f"""
    SET enable_seqscan = off;
    SET jit = off;
    SET lock_timeout = '{TIMEOUT_SECONDS}s';
    SET idle_in_transaction_session_timeout = '{2 * TIMEOUT_SECONDS}s';
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""

Row = tuple[object, ...]
Rows = Sequence[Row]

log = logging.getLogger(__name__)


class DatabaseError(Exception):
    """The database cannot be opened. The message says why."""


class Database:
    """An engine for reads, which never open a transaction, and one for writes."""

    reader: Engine
    writer: Engine
    file: Path | None = None

    def __init__(self, url: URL, **options: Any) -> None:
        self.url = url
        self.reader = create_engine(url, isolation_level="AUTOCOMMIT", hide_parameters=True, **options)
        self.writer = create_engine(url, hide_parameters=True, **options)
        for engine in (self.reader, self.writer):
            event.listen(engine, "connect", self._prepare)

    def _prepare(self, driver: Any, _record: object) -> None:
        raise NotImplementedError

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.writer.begin() as connection:
            yield connection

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

    def close(self) -> None:
        self.reader.dispose()
        self.writer.dispose()


class _Sqlite(Database):
    def __init__(self, file: Path) -> None:
        self.file = file
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of the file would drop this process's locks on it, so leave one that exists.
        if not file.exists():
            file.touch(mode=0o600)
        self._turn = FileLock(f"{file}.lock", timeout=TIMEOUT_SECONDS, mode=0o600)
        super().__init__(URL.create("sqlite", database=str(file)), connect_args={"timeout": TIMEOUT_SECONDS})
        event.listen(self.writer, "connect", lambda driver, _: driver.execute("PRAGMA journal_mode = WAL"))
        event.listen(self.writer, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))

    def _prepare(self, driver: Any, _record: object) -> None:
        driver.isolation_level = None
        driver.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")
        # SQLite's own `lower` knows only ASCII.
        driver.create_function("unicode_lower", 1, str.lower, deterministic=True)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        # Before 3.51.3, SQLite can corrupt a file when one connection commits while another checkpoints.
        # A checkpoint runs after the commit has let go of SQLite's own lock, so writers also take turns here.
        with self._turn.acquire(poll_interval=0.001), super().transaction() as connection:
            yield connection

    def insert(self, connection: Connection, table: Table, rows: Rows, or_update: tuple[str, ...]) -> None:
        source = f"VALUES ({', '.join('?' * len(table.columns))})"
        connection.exec_driver_sql(_insert_sql(table, source, or_update), list(rows))

    def update(self, connection: Connection, table: Table, values: Row, announces: bool) -> None:
        connection.exec_driver_sql(_update_sql(table, "?"), values)


class _Postgres(Database):
    def __init__(self, url: URL) -> None:
        self._signature = secrets.token_hex(8)
        super().__init__(url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(url.query)))

    def _prepare(self, driver: Any, _record: object) -> None:
        driver.execute(_POSTGRES_SETUP)
        driver.commit()

    def insert(self, connection: Connection, table: Table, rows: Rows, or_update: tuple[str, ...]) -> None:
        # As one JSON value, since `executemany` would have the server run a statement for each row.
        sql = _insert_sql(table, _from_json(table, connection.dialect), or_update)
        connection.exec_driver_sql(sql, (msgspec.json.encode(rows).decode(),))

    def lock_schema(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

    def update(self, connection: Connection, table: Table, values: Row, announces: bool) -> None:
        notify = f" RETURNING pg_notify('{CHANNEL}', '{self._signature}')" if announces else ""
        connection.exec_driver_sql(_update_sql(table, "%s") + notify, values).close()

    async def listen(self, heard: Callable[[], None]) -> None:
        import psycopg

        _, options = self.reader.dialect.create_connect_args(self.url)
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(**options, autocommit=True) as connection:
                    await connection.execute(f"LISTEN {CHANNEL}")
                    heard()
                    async for notification in connection.notifies():
                        if notification.payload != self._signature:
                            heard()
            except psycopg.Error as error:
                log.debug("not listening for notifications", extra={"cause": str(error)})
            await asyncio.sleep(1)


@cache
def _insert_sql(table: Table, source: str, or_update: tuple[str, ...]) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    key = ", ".join(column.name for column in table.primary_key)
    updates = ", ".join(f"{name} = excluded.{name}" for name in or_update)
    upsert = f" ON CONFLICT ({key}) DO UPDATE SET {updates}" if updates else ""
    return f"INSERT INTO {table.name} ({names}) {source}{upsert}"


@cache
def _update_sql(table: Table, placeholder: str) -> str:
    settings = (f'"{column.name}" = {placeholder}' for column in table.columns if not column.primary_key)
    return f"UPDATE {table.name} SET {', '.join(settings)}"


@cache
def _from_json(table: Table, dialect: Dialect) -> str:
    values = (f"(item->>{at})::{column.type.compile(dialect)}" for at, column in enumerate(table.columns))
    return f"SELECT {', '.join(values)} FROM jsonb_array_elements(%s::jsonb) AS item"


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
        return _Postgres(url)
    if backend != "sqlite":
        raise DatabaseError(f"`{backend}` is not supported; use a postgresql:// or sqlite:/// URL")
    if not url.database or url.database == ":memory:":
        raise DatabaseError("approvals must outlive the process; name a file, as in sqlite:///interlock.db")
    return _Sqlite(Path(url.database).expanduser().resolve())
