"""SQLite, in one file and its write-ahead log."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Table, event

from interlock.store.engines.database import TIMEOUT_SECONDS, Database, Row, Rows, insert_sql, update_sql

_NOT_IN_USE = 0
_LARGEST_MARK = 2**31 - 1
_TURN_POLL_SECONDS = 0.001


class Sqlite(Database):
    """While the file is in use, its newest writes are only in the log beside it, so a copy lacks them.

    To tell such a copy, the file's `user_version` holds a mark made from its inode until it is closed.
    """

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
        # SQLite's own `lower` knows only ASCII.
        driver.create_function("unicode_lower", 1, str.lower, deterministic=True)

    def _prepare_writer(self, driver: Any, _record: object) -> None:
        driver.execute("PRAGMA journal_mode = WAL")
        mark = _mark_of(self.file)
        if _stored_mark(driver) != mark:
            driver.executescript(f"PRAGMA user_version = {mark}; PRAGMA wal_checkpoint")

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        self._check_is_there()
        # Before 3.51.3, SQLite can corrupt a file when one connection commits while another checkpoints.
        # A checkpoint runs after the commit has let go of SQLite's own lock, so writers also take turns here.
        with self._turn.acquire(poll_interval=_TURN_POLL_SECONDS), super().transaction() as connection:
            yield connection
        self._check_is_there()

    def insert(self, connection: Connection, table: Table, rows: Rows, or_update: tuple[str, ...]) -> None:
        source = f"VALUES ({', '.join('?' * len(table.columns))})"
        connection.exec_driver_sql(insert_sql(table, source, or_update), list(rows))

    def update(self, connection: Connection, table: Table, values: Row, announces: bool) -> None:
        connection.exec_driver_sql(update_sql(table, "?"), values)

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
                if not _log_of(self.file).exists():  # The last process to close the file removes its log.
                    with closing(sqlite3.connect(self.file)) as driver:
                        driver.execute(f"PRAGMA user_version = {_NOT_IN_USE}")


def problem_with_copy(file: Path) -> str | None:
    """Why a file that no process of ours has opened yet cannot be trusted to be whole, if it cannot."""
    has_log = _log_of(file).exists()
    try:
        with closing(sqlite3.connect(file, timeout=TIMEOUT_SECONDS)) as driver:
            is_marked_elsewhere = _stored_mark(driver) not in (_NOT_IN_USE, _mark_of(file))
            has_schema = driver.execute("SELECT 1 FROM sqlite_master WHERE name = 'head'").fetchone()
    except sqlite3.DatabaseError as error:
        return f"{file} cannot be read: {error}"
    remedy = "copy a database with `interlock backup`"
    if is_marked_elsewhere and not has_log:
        return f"{file} was copied while it was in use, and lacks the entries in its -wal file; {remedy}"
    if not has_schema:
        return f"{file} holds none of Interlock's tables; {remedy}"
    return None


def _log_of(file: Path) -> Path:
    return Path(f"{file}-wal")


def _mark_of(file: Path) -> int:
    return file.stat().st_ino % _LARGEST_MARK + 1


def _stored_mark(driver: sqlite3.Connection) -> int:
    return int(driver.execute("PRAGMA user_version").fetchone()[0])
