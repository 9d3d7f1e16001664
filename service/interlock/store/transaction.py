"""The write transaction that a group of calls shares."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, Executable, Table, select

from interlock.model.prompts import Prompt
from interlock.store.engines import Database
from interlock.store.engines.database import Change, OnConflict, Rows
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
    """Holds the write lock. Read through `connection`; write through the methods.

    Inserts and updates are held back, so that the engine can make several at once.
    """

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self._connection = connection
        self._held_back: dict[Table, Change] = {}
        self._head_key, *counters = connection.execute(_LOCK_HEAD).one()
        self._stored_head = Head(*counters)
        self.head = Head(*counters)
        self.now = clock()
        self.writes = 0
        self.changed_prompts: list[Prompt] = []
        """Those that have appeared, changed or ended, in the order of their versions."""

    @property
    def connection(self) -> Connection:
        """It sees all that has been written so far. Do not keep it across a write."""
        self._apply_held_back()
        return self._connection

    def write(
        self, statement: Executable, values: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    ) -> int:
        """Run a statement, and return how many rows it touched."""
        self.writes += 1
        return self.connection.execute(statement, values).rowcount

    def insert(
        self, table: Table, rows: Rows, or_update: tuple[str, ...] = (), or_add: tuple[str, ...] = ()
    ) -> None:
        """Insert whole rows. Where a key is taken, only set the columns `or_update` and add to `or_add`."""
        if rows:
            self._hold_back(table, self._database.insertion(table, rows, OnConflict(or_update, or_add)))

    def update(self, table: Table, key: object, values: Mapping[str, object]) -> None:
        """Set some columns of the row with this key."""
        self._hold_back(table, self._database.update(table, key, values))

    def flush(self) -> None:
        """Store the head and all that is held back. Call this before the commit."""
        if self.head != self._stored_head:
            self.update(head, self._head_key, msgspec.structs.asdict(self.head))
            self._stored_head = msgspec.structs.replace(self.head)
        self._apply_held_back()

    def _hold_back(self, table: Table, change: Change) -> None:
        # INVARIANT: changes that are made at once do not see each other, so no two are to one table.
        if table in self._held_back:
            self._apply_held_back()
        self._held_back[table] = change
        self.writes += 1

    def _apply_held_back(self) -> None:
        if self._held_back:
            changes, self._held_back = self._held_back, {}
            announces = head in changes and bool(self.changed_prompts)
            self._database.apply(self._connection, changes.values(), announces)
