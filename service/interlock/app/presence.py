"""Whether a human can be reached, on any replica."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from interlock.model.errors import InterlockError
from interlock.store.store import Store
from interlock.store.transaction import Transaction, clock

ABSENT_AFTER = 30
RENEW_EVERY = 10


class Presence:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._attached = 0
        self._left_at: float | None = None

    @asynccontextmanager
    async def attached(self) -> AsyncIterator[None]:
        """Count a reviewer as reachable inside this block, and for 30 seconds after it."""
        self._attached += 1
        try:
            with suppress(InterlockError):  # the next renewal makes up for an outage
                await self.renew()
            yield
        finally:
            self._attached -= 1
            self._left_at = clock()

    async def renew(self) -> None:
        seen_at = clock() if self._attached else self._left_at
        self._left_at = None
        if seen_at:
            await self._store.write(_note, seen_at)


def is_reachable(tx: Transaction) -> bool:
    return tx.now - tx.head.reviewer_seen_at < ABSENT_AFTER


def _note(tx: Transaction, seen_at: float) -> None:
    tx.head.reviewer_seen_at = max(tx.head.reviewer_seen_at, seen_at)
