"""Reading a database through its driver alone, for commands that would otherwise mostly wait for imports.

Postgres is read with psycopg2, since importing psycopg 3, which the store uses, would double such a command's
time. Both are built on libpq, so they find the same server, password file and certificates.
"""

import re
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from interlock.model.errors import InterlockError, Reason
from interlock.store.drivers import POSTGRES_DEFAULTS, add_sqlite_functions
from interlock.store.plain_sql import VERSIONS, BareConnection, Query

R = TypeVar("R")

_PLAIN_POSTGRES_URL = re.compile(r"postgres(?:ql)?://(?:[^@/?]*@)?[^@]*")
"""A URL that libpq splits as SQLAlchemy does: it has one `@` at most, and no bare `/` or `?` before it."""


class BareDatabase:
    _driver_error: type[Exception]

    def __init__(self) -> None:
        self._connection: BareConnection | None = None

    def read(self, query: Callable[..., R], *arguments: object) -> R:
        """Call `query` with a connection and the arguments."""
        try:
            if self._connection:
                try:
                    return query(self._connection, *arguments)
                except self._driver_error:
                    self.close()  # The database may have restarted since the last read.
            self._connection = self._connect()
            return query(self._connection, *arguments)
        except self._driver_error as error:
            cause = " ".join(str(error).split())
            raise InterlockError(Reason.STORE_UNAVAILABLE, f"the database cannot be read: {cause}") from None

    def has_current_schema(self) -> bool:
        """False also if it cannot be read."""
        try:
            return self.read(_versions) == [(VERSIONS[-1],)]
        except InterlockError:
            return False

    def close(self) -> None:
        if self._connection:
            self._connection.driver.close()
            self._connection = None

    def _connect(self) -> BareConnection:
        raise NotImplementedError


class _Sqlite(BareDatabase):
    _driver_error = sqlite3.Error

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file

    def _connect(self) -> BareConnection:
        driver = sqlite3.connect(f"{self._file.as_uri()}?mode=ro", uri=True)
        add_sqlite_functions(driver)
        return BareConnection(driver, is_sqlite=True)


class _Postgres(BareDatabase):
    def __init__(self, url: str) -> None:
        import psycopg2

        super().__init__()
        self._url = url
        self._driver_error = psycopg2.Error

    def _connect(self) -> BareConnection:
        import psycopg2

        parameters: dict[str, Any] = POSTGRES_DEFAULTS | psycopg2.extensions.parse_dsn(self._url)
        driver = psycopg2.connect(**parameters)
        driver.autocommit = True
        return BareConnection(driver, is_sqlite=False)


def open_if_current(location: str) -> BareDatabase | None:
    """None unless it can be read and has today's schema. The store can then migrate it, or say why not."""
    file = location.removeprefix("sqlite:///")
    database: BareDatabase
    if "://" not in file:
        database = _Sqlite(Path(file).expanduser().resolve())
    elif _PLAIN_POSTGRES_URL.fullmatch(location):
        database = _Postgres(location)
    else:
        return None
    if database.has_current_schema():
        return database
    database.close()
    return None


def _versions(connection: BareConnection) -> list[Any]:
    return Query(connection).rows("SELECT version_num FROM interlock_version")
