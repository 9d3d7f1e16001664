"""Postgres, reached directly or through a pooler such as PgBouncer."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import msgspec
from sqlalchemy import URL, Connection, Dialect, Table

from interlock.store.drivers import POSTGRES_DEFAULTS, TIMEOUT_SECONDS
from interlock.store.engines.database import Change, Database, OnConflict, Rows, insert_sql, update_sql

CHANNEL = "interlock_prompts"

_MIGRATION_LOCK = int.from_bytes(b"interloc")
_RELISTEN_SECONDS = 1
_WRITE_SETTINGS = f"""
    SET {{scope}} lock_timeout = '{TIMEOUT_SECONDS}s';
    SET {{scope}} idle_in_transaction_session_timeout = '{2 * TIMEOUT_SECONDS}s';
    SELECT set_config('synchronous_commit', 'on', {{is_local}})
    WHERE current_setting('synchronous_commit') = 'off'
"""
# Every query has an index to use. A plan that was cached while a table was small would go on scanning it.
_SESSION_SETUP = f"""
    SET enable_seqscan = off;
    SET jit = off;
    SET default_transaction_isolation = 'read committed';
    {_WRITE_SETTINGS.format(scope="SESSION", is_local="false")}
"""
_POOLED_TRANSACTION_SETUP = f"""
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    {_WRITE_SETTINGS.format(scope="LOCAL", is_local="true")}
"""
_OWN_PROCESS = "SELECT pg_backend_pid()"

log = logging.getLogger(__name__)


class Postgres(Database):
    """A pooler may give each transaction another session, which other clients use too. So behind one,
    nothing is left in the session: no setting, no prepared statement and no LISTEN.

    A pooler shows itself by the process id that it announces, which is not that of the real session.
    """

    _begin_frozen_view = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: URL) -> None:
        self._signature = secrets.token_hex(8)
        query = POSTGRES_DEFAULTS | dict(url.query)
        super().__init__(url.set(drivername="postgresql+psycopg", query=query))

    def _prepare(self, driver: Any, record: Any) -> None:
        (process,) = driver.execute(_OWN_PROCESS).fetchone()
        record.info["is_pooled"] = process != driver.info.backend_pid
        if record.info["is_pooled"]:
            driver.prepare_threshold = None
        else:
            driver.execute(_SESSION_SETUP)
        driver.commit()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with super().transaction() as connection:
            if connection.info["is_pooled"]:
                connection.exec_driver_sql(_POOLED_TRANSACTION_SETUP)
            yield connection

    def insertion(self, table: Table, rows: Rows, on_conflict: OnConflict) -> Change:
        # As one JSON value, since `executemany` would have the server run a statement for each row.
        sql = insert_sql(table, _from_json(table, self.writer.dialect), on_conflict)
        return Change(sql, (msgspec.json.encode(rows).decode(),))

    def update(self, table: Table, key: object, values: Mapping[str, object]) -> Change:
        return Change(update_sql(table, tuple(values), "%s"), (*values.values(), key))

    def apply(self, connection: Connection, changes: Collection[Change], announces: bool) -> None:
        """They are the parts of one statement, and so share one round trip."""
        parts = ", ".join(f"change_{at} AS ({change.sql})" for at, change in enumerate(changes))
        result = f"pg_notify('{CHANNEL}', '{self._signature}')" if announces else "NULL"
        values = tuple(value for change in changes for value in change.values)
        connection.exec_driver_sql(f"WITH {parts} SELECT {result}", values).close()

    def lock_schema(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

    async def listen(self, heard: Callable[[], None]) -> None:
        import psycopg

        _, options = self.reader.dialect.create_connect_args(self.url)
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(**options, autocommit=True) as connection:
                    answer = await connection.execute(_OWN_PROCESS)
                    if await answer.fetchone() != (connection.info.backend_pid,):
                        return
                    await connection.execute(f"LISTEN {CHANNEL}")
                    heard()
                    async for notification in connection.notifies():
                        if notification.payload != self._signature:
                            heard()
            except psycopg.Error as error:
                log.debug("not listening for notifications", extra={"cause": str(error)})
            await asyncio.sleep(_RELISTEN_SECONDS)


@cache
def _from_json(table: Table, dialect: Dialect) -> str:
    values = (f"(item->>{at})::{column.type.compile(dialect)}" for at, column in enumerate(table.columns))
    return f"SELECT {', '.join(values)} FROM jsonb_array_elements(%s::jsonb) AS item"
