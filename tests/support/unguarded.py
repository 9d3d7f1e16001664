"""Run `interlock` with one safeguard cut out, to show that a test fails without it.

python unguarded.py GUARD serve ...
"""

import asyncio
import os
import sys
import time
from contextlib import contextmanager

from sqlalchemy import select

from interlock.app import sessions
from interlock.app.upkeep import Upkeep
from interlock.cli import main
from interlock.model.prompts import Prompt
from interlock.store import engines, transaction
from interlock.store.tables import head

FULL = bool(os.environ.get("INTERLOCK_FULL"))
"""Whether to run the proofs at their full counts."""


def without(guard):
    """The `program` for a `Server` that lacks this guard."""
    return (sys.executable, "-P", __file__, guard.__name__)


def write_lock():
    transaction._LOCK_HEAD = select(head)
    engines.Sqlite.transaction = lambda self: self.reader.connect()
    engines.Postgres.lock_schema = lambda self, connection: None
    # On Postgres, marking a session as active would lock its row, and so stand in for the write lock.
    sessions.after_activity = lambda session, asker, now: session


def commit_before_reply():
    """Commit once a second, as a write-behind cache would."""
    held = {}

    @contextmanager
    def lazily(self):
        connection = held.get("connection") or held.setdefault("connection", self.writer.connect())
        yield connection
        if time.monotonic() > held.get("due", 0):
            connection.commit()
            held["due"] = time.monotonic() + 1

    engines.Sqlite.transaction = engines.Postgres.transaction = lazily


def single_ending():
    Prompt.is_open = lambda self, now: now < self.deadline


def poll():
    first_poll = Upkeep.poll

    async def only_at_start(self):
        await (first_poll(self) if self._token_version < 0 else asyncio.Future())

    Upkeep.poll = only_at_start


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    main(sys.argv[2:], prog_name="interlock")
