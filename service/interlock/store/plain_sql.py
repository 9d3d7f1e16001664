"""Queries written as text, which run on the store's connections and on a bare driver's alike.

Commands such as `interlock log` use the driver, since importing SQLAlchemy would take longer than all the
rest of their work. So this module, and those that hold their queries, must not import it at the top.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    import sqlalchemy

Connection: TypeAlias = "sqlalchemy.Connection | BareConnection"

MIGRATIONS = Path(__file__).with_name("migrations")
VERSIONS = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
"""The schema's versions, oldest first. A migration's file name starts with its own."""


class BareConnection(NamedTuple):
    driver: Any
    """A connection of sqlite3's or of psycopg2's."""
    is_sqlite: bool


class Query:
    """Gathers the values of one query while its text is written, and then runs it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.values: dict[str, object] = {}
        self._placeholder = ":{}"
        if isinstance(connection, BareConnection):
            self.is_sqlite = connection.is_sqlite
            if not self.is_sqlite:
                self._placeholder = "%({})s"
        else:
            self.is_sqlite = connection.dialect.name == "sqlite"

    def value(self, value: str | float) -> str:
        """The placeholder for a value. No value is ever written into the text."""
        name = f"v{len(self.values)}"
        self.values[name] = str(value) if isinstance(value, str) else value
        return self._placeholder.format(name)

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
        if isinstance(self._connection, BareConnection):
            with closing(self._connection.driver.cursor()) as cursor:
                cursor.execute(sql, self.values)
                yield cursor
        else:
            from sqlalchemy import text

            with self._connection.execute(text(sql), self.values) as result:
                yield result

    def rows(self, sql: str) -> list[Any]:
        with self.streamed(sql) as rows:
            return list(rows)


def columns_of(table: str, names: Iterable[str]) -> str:
    return ", ".join(f'{table}."{name}"' for name in names)


def all_of(conditions: Iterable[str]) -> str:
    return " AND ".join(conditions) or "TRUE"


def _either(conditions: Iterable[str]) -> str:
    return f"({' OR '.join(conditions)})"


def _literal(text: str) -> str:
    """`text` as part of a LIKE pattern whose escape character is `!`."""
    return text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
