"""The background tasks that keep a running service current with the database and the clock."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine

from interlock.app import lifecycle
from interlock.app.context import Context
from interlock.app.credentials import POLL_SECONDS
from interlock.app.presence import RENEW_SECONDS, Presence
from interlock.app.snapshots import SnapshotCases
from interlock.model.decisions import Decision, DecisionKind
from interlock.model.errors import InterlockError
from interlock.model.grants import CLOCK_SKEW_SECONDS
from interlock.store import decisions, grants, prompts, pulse, receipts, tokens
from interlock.store.transaction import Transaction, clock

_CATCH_UP_SECONDS = 1
"""How often undos and policy changes that are not yet in the log are looked for."""
_LONGEST_PRUNE_PAUSE_SECONDS = 60
_SNAPSHOT_PRUNE_SECONDS = 3_600

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, context: Context, presence: Presence, snapshots: SnapshotCases) -> None:
        self._context = context
        self._store = context.store
        self._presence = presence
        self._snapshots = snapshots
        self._token_version = -1
        self._something_is_due = asyncio.Event()
        self._last_clocks = (clock(), time.monotonic())
        self._unlogged_revisions = [context.policy.revision]

    async def start(self) -> None:
        """Read all that must be known before the first call."""
        context = self._context
        context.waits.version = (await self._store.read(pulse.read)).prompt_version
        for prompt in await self._store.read(prompts.declared):
            context.declarations.note(prompt)
        self._store.on_prompt_change = context.waits.committed
        await self.poll()
        # The clock may have been set back while no server ran.
        self._something_is_due.set()

    def tasks(self) -> list[Coroutine[None, None, None]]:
        waits = self._context.waits
        return [
            self._store.database.listen(waits.stale.set),
            _repeat(waits.deliver),
            _repeat(waits.send_heartbeats),
            _repeat(self._end_what_is_due),
            _repeat(self.poll, POLL_SECONDS),
            _repeat(self._presence.renew, RENEW_SECONDS),
            _repeat(self._log_policy_changes, _CATCH_UP_SECONDS),
            _repeat(self._snapshots.log_local_undos, _CATCH_UP_SECONDS),
            _repeat(self._prune),
            _repeat(self._snapshots.prune, _SNAPSHOT_PRUNE_SECONDS),
        ]

    async def poll(self) -> None:
        """The one poll, for whatever another process or the clock has changed."""
        context = self._context
        await self._follow_the_clock()
        latest = await self._store.read(pulse.read)
        if latest.prompt_version > context.waits.version:
            context.waits.stale.set()
        if latest.is_due(clock()) or context.credentials.has_expired_tokens():
            self._something_is_due.set()
        if latest.token_version != self._token_version:
            await context.credentials.refresh()
            self._token_version = latest.token_version

    async def log_policy_change(self, revision: str) -> None:
        """If the database is down, the change is logged once it is back."""
        self._unlogged_revisions.append(revision)
        try:
            await self._log_policy_changes()
        except InterlockError:
            log.warning("policy change not logged yet", extra={"revision": revision})

    async def _log_policy_changes(self) -> None:
        revisions, self._unlogged_revisions = self._unlogged_revisions, []
        if not revisions:
            return
        try:
            await self._store.write(_log_revisions, revisions)
        except InterlockError:
            self._unlogged_revisions = revisions + self._unlogged_revisions
            raise

    async def _follow_the_clock(self) -> None:
        """If the clock has been set back, move each grant's end back with it, so that none lives longer."""
        wall_before, steady_before = self._last_clocks
        wall, steady = clock(), time.monotonic()
        set_back = wall_before + max(steady - steady_before, 0) - wall
        if set_back > CLOCK_SKEW_SECONDS:
            await self._store.write(grants.move_back, set_back)
            log.warning("the clock was set back", extra={"seconds": round(set_back)})
        self._last_clocks = (wall, steady)

    async def _end_what_is_due(self) -> None:
        await self._something_is_due.wait()
        self._something_is_due.clear()
        await self._store.write(self._end_due)

    def _end_due(self, tx: Transaction) -> None:
        lifecycle.time_out_overdue(tx, self._context.policy)
        grants.end_lapsed(tx)
        tokens.end_expired(tx)

    async def _prune(self) -> None:
        timeouts = self._context.policy.timeouts
        await asyncio.sleep(min(max(timeouts.retention_seconds, 1), _LONGEST_PRUNE_PAUSE_SECONDS))
        before = clock() - timeouts.retention_seconds
        self._context.declarations.forget(before - timeouts.approval_seconds)
        for prune in (prompts.prune, receipts.prune):
            while await self._store.write(prune, before):
                pass


def _log_revisions(tx: Transaction, revisions: list[str]) -> None:
    """Replicas load the same change, and only the first to report it finds the old revision."""
    for revision in revisions:
        previous, tx.head.policy_revision = tx.head.policy_revision, revision
        if previous and previous != revision:
            change = f"the policy changed from revision {previous} to {revision}"
            decisions.append(
                tx, [Decision(kind=DecisionKind.POLICY_CHANGE, chosen=change, policy_revision=revision)]
            )


async def _repeat(chore: Callable[[], Awaitable[None]], pause: float = 0) -> None:
    while True:
        try:
            await chore()
        except Exception as error:
            if not isinstance(error, InterlockError):  # The store has logged its own outage.
                log.exception("background task failed", extra={"task": chore.__name__})
            await asyncio.sleep(POLL_SECONDS)
        if pause:
            await asyncio.sleep(pause)
