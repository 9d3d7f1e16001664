"""Queries written as text, which run on the store's connections and on SQLite's own driver alike.

`interlock log` and `interlock status` use the driver, since importing SQLAlchemy would take longer than all
the rest of their work. So this module, and those that hold their queries, must not import it at the top.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from interlock.model.errors import InterlockError, Reason

if TYPE_CHECKING:
    import sqlalchemy

R = TypeVar("R")
Connection: TypeAlias = "sqlalchemy.Connection | sqlite3.Connection"

MIGRATIONS = Path(__file__).with_name("migrations")
VERSIONS = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
"""The schema's versions, oldest first. A migration's file name starts with its own."""


class Query:
    """Gathers the values of one query while its text is written, and then runs it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.values: dict[str, object] = {}
        self.is_sqlite = isinstance(connection, sqlite3.Connection) or connection.dialect.name == "sqlite"

    def value(self, value: str | float) -> str:
        """The placeholder for a value. No value is ever written into the text."""
        name = f"v{len(self.values)}"
        self.values[name] = str(value) if isinstance(value, str) else value
        return f":{name}"

    def any_of(self, column: str, values: Iterable[str | float]) -> str:
        return f"{column} IN ({', '.join(map(self.value, values))})"

    def contains(self, columns: Iterable[str], text: str) -> str:
        """Whether `text` occurs, in either case, in any of the columns."""
        if self.is_sqlite and not text.isascii():
            lowered = self.value(text.lower())
            return _either(f"instr(unicode_lower({column}), {lowered}) > 0" for column in columns)
        pattern, like = self.value(f"%{_literal(text)}%"), "LIKE" if self.is_sqlite else "ILIKE"
        return _either(f"{column} {like} {pattern} ESCAPE '!'" for column in columns)

    def is_project(self, column: str, project: str) -> str:
        """Whether the column holds the root `project`, or a root whose last name that is."""
        name = project.rstrip("/\\") or project
        endings = [self.value(f"%{separator}{_literal(name)}") for separator in "/\\"]
        return _either(
            [f"{column} = {self.value(name)}", *(f"{column} LIKE {e} ESCAPE '!'" for e in endings)]
        )

    @contextmanager
    def streamed(self, sql: str) -> Iterator[Iterable[Any]]:
        """The rows, for a caller that may not read them all."""
        if isinstance(self._connection, sqlite3.Connection):
            with closing(self._connection.execute(sql, self.values)) as cursor:
                yield cursor
        else:
            from sqlalchemy import text

            with self._connection.execute(text(sql), self.values) as result:
                yield result

    def rows(self, sql: str) -> list[Any]:
        with self.streamed(sql) as rows:
            return list(rows)


class BareSqlite:
    """A SQLite database that is open only for reading."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    def open_if_current(cls, location: str) -> Self | None:
        """None unless this is a readable SQLite file with today's schema."""
        file = location.removeprefix("sqlite:///")
        if "://" in file:
            return None
        try:
            connection = sqlite3.connect(f"{Path(file).expanduser().resolve().as_uri()}?mode=ro", uri=True)
        except sqlite3.Error:
            return None
        try:
            if connection.execute("SELECT version_num FROM interlock_version").fetchall() == [
                (VERSIONS[-1],)
            ]:
                add_functions(connection)
                return cls(connection)
        except sqlite3.Error:
            pass
        connection.close()
        return None

    def read(self, query: Callable[..., R], *arguments: object) -> R:
        try:
            return query(self._connection, *arguments)
        except sqlite3.Error as error:
            raise InterlockError(Reason.STORE_UNAVAILABLE, f"the database cannot be read: {error}") from None

    def close(self) -> None:
        self._connection.close()


def add_functions(connection: sqlite3.Connection) -> None:
    """SQLite's own `lower` knows only ASCII."""
    connection.create_function("unicode_lower", 1, str.lower, deterministic=True)


def columns_of(table: str, names: Iterable[str]) -> str:
    return ", ".join(f'{table}."{name}"' for name in names)


def all_of(conditions: Iterable[str]) -> str:
    return " AND ".join(conditions) or "TRUE"


def _either(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(conditions)})"


def _literal(text: str) -> str:
    """`text` as part of a LIKE pattern whose escape character is `!`."""
    return text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
