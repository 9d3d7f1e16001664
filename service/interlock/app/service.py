"""The running service: every use case, and the few tasks that keep them current."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Self

import structlog

from interlock.app import lifecycle, presence
from interlock.app.board import Board
from interlock.app.classifier import Classifier
from interlock.app.context import REPLAY_SECONDS, Context
from interlock.app.credentials import POLL_SECONDS, Credentials, Role
from interlock.app.departures import Departures
from interlock.app.guard import Guard
from interlock.app.log import DecisionLog
from interlock.app.metrics import Metrics
from interlock.app.prompts import Prompts
from interlock.app.sessions import Sessions
from interlock.hosts.run_args import RunArgs, RunSpec, build_run_args
from interlock.model.errors import InterlockError, Reason
from interlock.policy.policy import Policy
from interlock.policy.settings import Model
from interlock.present.quoting import quoted
from interlock.store import prompts, run_ids
from interlock.store.store import Store
from interlock.store.transaction import clock

log = structlog.get_logger()


class Interlock:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._token_version = -1
        self._deadline_passed = asyncio.Event()
        self.store = context.store
        self.credentials = context.credentials
        self.presence = presence.Presence(context.store)
        self.metrics = context.metrics
        self.classifier = Classifier(context)
        self.guard = Guard(context, self.classifier)
        self.prompts = Prompts(context, self.presence)
        self.departures = Departures(context)
        self.sessions = Sessions(context.store)
        self.log = DecisionLog(context.store)

    @classmethod
    @asynccontextmanager
    async def run(
        cls,
        store: Store,
        policy: Policy,
        *,
        tokens: Mapping[Role, str] | None = None,
        heartbeat: float = 10,
        max_waits: int = 20_000,
    ) -> AsyncIterator[Self]:
        """`tokens` are accepted by this process alone, beside those in the database."""
        board = Board(store, heartbeat, max_waits)
        context = Context(
            policy, store, board, Credentials(store, tokens or {}), Metrics(lambda: board.open_waits)
        )
        service = cls(context)
        board.version = (await store.read(prompts.pulse)).prompt_version
        store.on_prompt_change = board.committed
        await service._poll()
        chores = (
            store.database.listen(board.stale.set),
            _repeat(board.deliver),
            _repeat(board.beat),
            _repeat(service._time_out),
            _repeat(service._poll, POLL_SECONDS),
            _repeat(service.presence.renew, presence.RENEW_EVERY),
            _repeat(service._prune),
        )
        tasks = [asyncio.create_task(chore) for chore in chores]
        try:
            yield service
        finally:
            board.close()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            context.helpers.close()

    @property
    def policy(self) -> Policy:
        """Assign to this to reload. A call sees one policy or the other, never a mix."""
        return self._context.policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self._context.policy = policy

    @property
    def open_waits(self) -> int:
        return self._context.board.open_waits

    def release_waits(self) -> None:
        """The first step of a shutdown: end every wait and watch, telling it to re-attach."""
        self._context.board.close()

    async def build_run_args(self, spec: RunSpec, overrides: Mapping[str, Model]) -> RunArgs:
        """Hyphens let two steps spell one session id, so the first to use an id keeps it."""
        args = build_run_args(spec, self.policy.run, overrides)
        step = f"issue `{spec.issue}`, run `{spec.run_id}`, stage `{spec.stage}`"
        holder = await self.store.write(run_ids.claim, args.session_id, step)
        if holder != step:
            message = f"session id {quoted(args.session_id)} belongs to {holder}; rename the run or stage"
            raise InterlockError(Reason.ID_REUSED, message)
        return args

    async def _poll(self) -> None:
        """The one poll, for whatever another process or the clock has changed."""
        pulse = await self.store.read(prompts.pulse)
        if pulse.prompt_version > self._context.board.version:
            self._context.board.stale.set()
        if pulse.next_deadline is not None and pulse.next_deadline <= clock():
            self._deadline_passed.set()
        if pulse.token_version != self._token_version:
            await self.credentials.refresh()
            self._token_version = pulse.token_version

    async def _time_out(self) -> None:
        await self._deadline_passed.wait()
        self._deadline_passed.clear()
        await self.store.write(lifecycle.time_out_overdue, self.policy)

    async def _prune(self) -> None:
        retention = self.policy.timeouts.retention_seconds
        await asyncio.sleep(min(max(retention, 1), 60))
        before = clock() - retention
        while await self.store.write(prompts.prune, before, min(before, clock() - REPLAY_SECONDS)):
            pass


async def _repeat(chore: Callable[[], Awaitable[None]], pause: float = 0) -> None:
    while True:
        try:
            await chore()
        except Exception as error:
            if not isinstance(error, InterlockError):  # the store has logged its own outage
                log.exception("background task failed", task=chore.__name__)
            await asyncio.sleep(POLL_SECONDS)
        if pause:
            await asyncio.sleep(pause)
