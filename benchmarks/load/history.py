"""A long decision log: 400 days of departures, in sessions of 100."""

import asyncio
import time

from interlock.model.decisions import Approver, Decision, DecisionKind
from interlock.model.gates import Tier
from interlock.store import decisions
from interlock.store.store import Store
from interlock.store.transaction import Transaction

DAYS = 400
_GATES = 20
_EACH_SESSION = 100


def fill(database: str, rows: int) -> None:
    each_day = rows // DAYS

    def append(tx: Transaction, day: int) -> None:
        tx.now = time.time() - (DAYS - day) * 86_400
        decisions.append(tx, map(_entry, range(day * each_day, (day + 1) * each_day)))

    async def write() -> None:
        async with Store.open(database) as store:
            for day in range(DAYS):
                await store.write(append, day)

    asyncio.run(write())


def _entry(number: int) -> Decision:
    return Decision(
        kind=DecisionKind.DEPARTURE,
        session_id=f"past-{number // _EACH_SESSION}",
        gate=f"pack.gate-{number % _GATES}",
        tier=Tier.SOFT if number % 3 else Tier.HARD,
        default="write a failing test first",
        chosen=f"Rename helper {number} with no failing test first",
        why="The change is mechanical, and the existing tests cover every caller",
        cost_if_wrong="A missed caller fails the build",
        approver=Approver.AGENT,
        subject_id=f"dep-{number + 1}",
        policy_revision="0" * 12,
    )
