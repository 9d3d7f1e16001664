"""SQLite, in one file and its write-ahead log."""

import os
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Table, event

from interlock.store.copies import NOT_IN_USE, log_of, mark_of, stored_mark
from interlock.store.drivers import TIMEOUT_SECONDS, add_sqlite_functions
from interlock.store.engines.database import Change, Database, OnConflict, Rows, insert_sql, update_sql

_TURN_POLL_SECONDS = 0.001


class Sqlite(Database):
    file: Path
    _begin_frozen_view = "BEGIN"

    def __init__(self, file: Path) -> None:
        self.file = file
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of the file would drop this process's locks on it, so leave one that exists.
        if not file.exists():
            file.touch(mode=0o600)
        self._identity = file.stat()
        self._turn = FileLock(f"{file}.lock", timeout=TIMEOUT_SECONDS, mode=0o600)
        super().__init__(URL.create("sqlite", database=str(file)), connect_args={"timeout": TIMEOUT_SECONDS})
        event.listen(self.writer, "connect", self._prepare_writer)
        event.listen(self.writer, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        for engine in (self.reader, self.writer):
            event.listen(engine, "do_connect", lambda *_: self._check_is_there())

    def _prepare(self, driver: Any, record: Any) -> None:
        driver.isolation_level = None
        driver.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")
        add_sqlite_functions(driver)

    def _prepare_writer(self, driver: Any, _record: object) -> None:
        driver.execute("PRAGMA journal_mode = WAL")
        mark = mark_of(self.file)
        if stored_mark(driver) != mark:
            driver.executescript(f"PRAGMA user_version = {mark}; PRAGMA wal_checkpoint")

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        self._check_is_there()
        # Before 3.51.3, SQLite can corrupt a file when one connection commits while another checkpoints.
        # A checkpoint runs after the commit has let go of SQLite's own lock, so writers also take turns here.
        with self._turn.acquire(poll_interval=_TURN_POLL_SECONDS), super().transaction() as connection:
            yield connection
        self._check_is_there()

    def insertion(self, table: Table, rows: Rows, on_conflict: OnConflict) -> Change:
        source = f"VALUES ({', '.join('?' * len(table.columns))})"
        return Change(insert_sql(table, source, on_conflict), list(rows))

    def update(self, table: Table, key: object, values: Mapping[str, object]) -> Change:
        return Change(update_sql(table, tuple(values), "?"), (*values.values(), key))

    def apply(self, connection: Connection, changes: Collection[Change], announces: bool) -> None:
        for change in changes:
            connection.exec_driver_sql(change.sql, change.values)

    def has_vanished(self) -> bool:
        try:
            return not os.path.samestat(self.file.stat(), self._identity)
        except FileNotFoundError:
            return True

    def _check_is_there(self) -> None:
        if self.has_vanished():
            raise FileNotFoundError(f"{self.file} has been deleted or replaced")

    def close(self) -> None:
        super().close()
        with suppress(OSError, sqlite3.Error):  # A mark that stays only makes a copy look doubtful.
            self._check_is_there()
            with self._turn:
                if not log_of(self.file).exists():  # The last process to close the file removes its log.
                    with closing(sqlite3.connect(self.file)) as driver:
                        driver.execute(f"PRAGMA user_version = {NOT_IN_USE}")
