"""Whether a human who may approve can be reached, on any replica."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from interlock.model.approvers import Reviewer, why_not_approve
from interlock.model.errors import InterlockError
from interlock.model.gates import Gate
from interlock.store import presence
from interlock.store.store import Store
from interlock.store.transaction import Transaction, clock

ABSENT_AFTER_SECONDS = 30
RENEW_SECONDS = 10


class Presence:
    """None stands for one of the service's notifiers, which can reach any reviewer."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._attached = Counter[Reviewer | None]()
        self._left_at: dict[Reviewer | None, float] = {}

    @asynccontextmanager
    async def attached(self, reviewer: Reviewer | None = None) -> AsyncIterator[None]:
        """Count a reviewer as reachable inside this block, and for 30 seconds after it."""
        self._attached[reviewer] += 1
        try:
            with suppress(InterlockError):  # The next renewal makes up for an outage.
                await self.renew()
            yield
        finally:
            self._attached -= Counter([reviewer])
            self._left_at[reviewer] = clock()

    async def renew(self) -> None:
        seen = self._left_at | dict.fromkeys(self._attached, clock())
        self._left_at = {}
        if seen:
            await self._store.write(presence.note, seen, ABSENT_AFTER_SECONDS)


def can_reach_approver(
    tx: Transaction, gates: Sequence[Gate], agent_owner: str, approvals: Sequence[Reviewer]
) -> bool:
    return any(
        reviewer is None or not why_not_approve(gates, reviewer, agent_owner, approvals)
        for reviewer in presence.seen_since(tx.connection, tx.now - ABSENT_AFTER_SECONDS)
    )
