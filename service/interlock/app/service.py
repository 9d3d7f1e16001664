"""The running service, with every use case."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Self

from interlock.app.classifier import Classifier
from interlock.app.context import Context
from interlock.app.credentials import Credentials, Role
from interlock.app.declarations import Declarations
from interlock.app.departures import Departures
from interlock.app.disk import SharedDisks
from interlock.app.guard import Guard
from interlock.app.log import DecisionLog
from interlock.app.metrics import Metrics
from interlock.app.presence import Presence
from interlock.app.process_pool import ProcessPool
from interlock.app.prompts import Prompts
from interlock.app.sessions import Sessions
from interlock.app.sign_ins import SignIns
from interlock.app.snapshots import SnapshotCases
from interlock.app.standing import StandingApprovals
from interlock.app.upkeep import Upkeep
from interlock.app.waits import WaitRegistry
from interlock.hosts.run_args import RunArgs, RunSpec, build_run_args
from interlock.model.errors import InterlockError, Reason
from interlock.policy.policy import Policy
from interlock.policy.settings import Model
from interlock.present.quoting import quoted
from interlock.store import run_ids
from interlock.store.store import Store


class Interlock:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.store = context.store
        self.credentials = context.credentials
        self.metrics = context.metrics
        self.disks = context.disks
        self.presence = Presence(context.store)
        self.classifier = Classifier(context)
        self.guard = Guard(context)
        self.prompts = Prompts(context, self.presence)
        self.standing = StandingApprovals(context.store)
        self.departures = Departures(context)
        self.sessions = Sessions(context.store)
        self.snapshots = SnapshotCases(context)
        self.log = DecisionLog(context.store)
        self._upkeep = Upkeep(context, self.presence, self.snapshots)

    @classmethod
    @asynccontextmanager
    async def run(
        cls,
        store: Store,
        policy: Policy,
        *,
        tokens: Mapping[Role, str] | None = None,
        disks: SharedDisks | None = None,
        heartbeat: float = 10,
        max_waits: int = 20_000,
    ) -> AsyncIterator[Self]:
        """`tokens` are accepted by this process alone, beside those in the database.

        With no `disks`, the service shares no folder with its agents.
        """
        declarations = Declarations()
        waits = WaitRegistry(store, heartbeat, max_waits, on_change=declarations.note)
        context = Context(
            policy=policy,
            store=store,
            waits=waits,
            credentials=Credentials(store, tokens or {}),
            declarations=declarations,
            disks=disks or SharedDisks(),
            metrics=Metrics(lambda: waits.open_waits),
            pool=ProcessPool(),
        )
        context.credentials.key_holder = SignIns(store, context.credentials).holder
        policy.warm_up()
        service = cls(context)
        await service._upkeep.start()
        tasks = [asyncio.create_task(task) for task in service._upkeep.tasks()]
        try:
            yield service
        finally:
            waits.close()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            context.pool.close()
            context.disks.close()

    @property
    def policy(self) -> Policy:
        """A call sees one policy or the next, never a mix. Assigning to this logs nothing."""
        return self._context.policy

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self._context.policy = policy

    async def adopt_policy(self, policy: Policy) -> None:
        """Switch to a policy that was loaded anew, and log the change once across all replicas."""
        is_changed = policy.revision != self.policy.revision
        self.policy = policy
        if is_changed:
            await self._upkeep.log_policy_change(policy.revision)

    @property
    def open_waits(self) -> int:
        return self._context.waits.open_waits

    def release_waits(self) -> None:
        """The first step of a shutdown: end every wait and watch, telling it to re-attach."""
        self._context.waits.close()

    async def build_run_args(self, spec: RunSpec, overrides: Mapping[str, Model]) -> RunArgs:
        """Hyphens let two steps spell one session id, so the first to use an id keeps it."""
        args = build_run_args(spec, self.policy.run, overrides)
        step = f"issue `{spec.issue}`, run `{spec.run_id}`, stage `{spec.stage}`"
        holder = await self.store.write(run_ids.claim, args.session_id, step)
        if holder != step:
            message = f"session id {quoted(args.session_id)} belongs to {holder}; rename the run or stage"
            raise InterlockError(Reason.ID_REUSED, message)
        return args
