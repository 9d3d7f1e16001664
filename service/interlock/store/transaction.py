"""The write transaction that a group of calls shares."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, Executable, Table, select

from interlock.model.prompts import Prompt
from interlock.store.engines import Database
from interlock.store.rows import clock
from interlock.store.tables import head

__all__ = ["Head", "Transaction", "clock"]

# INVARIANT: every write starts with this, so writes on all replicas happen one after another.
# SQLite has no FOR UPDATE, and its BEGIN IMMEDIATE has the same effect.
_LOCK_HEAD = select(head).with_for_update()


class Head(msgspec.Struct):
    """In the order of its columns."""

    position: int
    prompt_version: int
    token_version: int
    hash: str
    policy_revision: str
    """The last that a server reported, so that only one replica logs a change."""


class Transaction:
    """Holds the write lock. Read through `connection`; write through the methods."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self.connection = connection
        self._before = Head(*connection.execute(_LOCK_HEAD).one()[1:])
        self.head = msgspec.structs.replace(self._before)
        self.now = clock()
        self.writes = 0
        self.changed_prompts: list[Prompt] = []
        """Those that have appeared, changed or ended, in the order of their versions."""

    def write(
        self, statement: Executable, values: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    ) -> int:
        """Run a statement, and return how many rows it touched."""
        self.writes += 1
        return self.connection.execute(statement, values).rowcount

    def insert(
        self, table: Table, rows: Sequence[tuple[object, ...]], or_update: tuple[str, ...] = ()
    ) -> None:
        """Insert whole rows in bulk. Where a row's key is taken, set only the columns `or_update`."""
        if rows:
            self.writes += 1
            self._database.insert(self.connection, table, rows, or_update)

    def finish(self) -> None:
        if self.head != self._before:
            values = msgspec.structs.astuple(self.head)
            self._database.update(self.connection, head, values, announces=bool(self.changed_prompts))
