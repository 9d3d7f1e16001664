"""Taking snapshots for calls, listing them, and logging their undos."""

import msgspec

from interlock.app import paging
from interlock.app.attempts import Attempt
from interlock.app.context import Context
from interlock.app.credentials import Principal, Role
from interlock.app.evaluator import Evaluated
from interlock.disk.snapshots import SnapshotError, Snapshots
from interlock.disk.snapshots.records import Limits
from interlock.disk.snapshots.undo import Outcome, preview, restore
from interlock.model import fields
from interlock.model.decisions import Decision, DecisionKind
from interlock.model.errors import InterlockError, Reason
from interlock.model.saved_work import SnapshotLabel, SnapshotRecord, UndoReport
from interlock.present.masking import mask
from interlock.store import decisions, receipts, snapshots
from interlock.store.receipts import Receipt
from interlock.store.store import Store
from interlock.store.transaction import Transaction, clock

_COMMAND_LINE = "(command line)"
"""Who is logged for an undo that came with no credential."""


async def take_snapshot(context: Context, evaluated: Evaluated, attempt: Attempt) -> SnapshotRecord | None:
    """Save what a call puts at stake, on the disk that told of it, or raise `SaveError`."""
    if evaluated.disk is None:
        return None
    request, asker = evaluated.request, attempt.call.asker
    call = attempt.label
    label = SnapshotLabel(request.project or request.cwd, request.cwd, attempt.session_id, asker.agent, call)
    stake = evaluated.evaluation.stake
    # An agent may run an undo, which must not bring back an older policy or database.
    stake = msgspec.structs.replace(stake, left_out=(*stake.left_out, *evaluated.policy.source.protected))
    snapshot_id = await evaluated.disk.save(stake, label)
    if not snapshot_id:
        return None
    return SnapshotRecord(
        id=fields.optional("snapshot_id", snapshot_id, fields.MAX_NAME),
        taken_at=clock(),
        session_id=attempt.session_id,
        project=asker.project,
        agent=asker.agent,
        requester=asker.requester,
        call=call,
        held_by_server=evaluated.disk is context.disks,
    )


async def snapshot_page(
    store: Store, session_id: str = "", project: str = "", page_size: int = 0, page_token: str = ""
) -> tuple[list[SnapshotRecord], str]:
    """Snapshots, newest first, and the token of the next page if there is one."""
    fields.optional("session_id", session_id, fields.MAX_NAME)
    fields.optional("project", project, fields.MAX_PATH)
    listing = ("snapshots", session_id, project)
    before = paging.decode_time_and_id(page_token, listing)
    size = paging.page_size(page_size)
    found = await store.read(snapshots.page, session_id, project, before, size + 1)
    if len(found) <= size:
        return found, ""
    last = found[size - 1]
    return found[:size], paging.encode(listing, (last.taken_at, last.id))


class SnapshotCases:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._disks = context.disks

    async def page(
        self, session_id: str = "", project: str = "", page_size: int = 0, page_token: str = ""
    ) -> tuple[list[SnapshotRecord], str]:
        return await snapshot_page(self._context.store, session_id, project, page_size, page_token)

    async def preview(self, snapshot_id: str) -> Outcome:
        """What restoring a snapshot that this server holds would change."""
        try:
            return await self._disks.run(preview, self._held(), _checked(snapshot_id), self._context.policy)
        except SnapshotError as error:
            raise InterlockError(Reason.NOT_FOUND, str(error)) from None

    async def restore(self, reviewer: Principal, snapshot_id: str) -> Outcome:
        """Restore a snapshot that this server holds."""
        reviewer.check_role(Role.REVIEWER)
        held, policy = self._held(), self._context.policy
        try:
            outcome = await self._disks.run(restore, held, _checked(snapshot_id), policy, by=reviewer.name)
        except SnapshotError as error:
            raise fields.invalid(str(error)) from None
        await self.log_local_undos()
        return outcome

    async def record_undo(self, agent: Principal, undo: UndoReport) -> None:
        """Log an undo that was carried out on the agent's machine."""
        fields.required("request_id", undo.id, fields.MAX_CALL_ID)
        _checked(undo.snapshot_id)
        fields.optional("project", undo.project, fields.MAX_PATH)
        fields.optional("summary", undo.summary)
        fields.optional("session_id", undo.session_id, fields.MAX_NAME)
        fields.optional("agent", undo.agent, fields.MAX_NAME)
        await self._context.store.write(_log_undo, undo, agent.name, self._context.policy.revision)

    async def log_local_undos(self) -> None:
        """An undo works with the server down, so it leaves a note in the state folder for the log."""
        held = self._disks.snapshots
        if held is None:
            return
        for undo in await self._disks.run(held.unlogged_undos):
            actor = undo.by or _COMMAND_LINE
            await self._context.store.write(_log_undo, undo.report(), actor, self._context.policy.revision)
            await self._disks.run(held.mark_logged, undo.id)

    async def prune(self) -> None:
        await self._context.store.write(snapshots.prune, clock() - Limits().age_seconds)
        if self._disks.snapshots:
            await self._disks.run(self._disks.snapshots.prune)

    def _held(self) -> Snapshots:
        if self._disks.snapshots is None:
            message = "this server holds no snapshots; run `interlock undo` on the agent's machine"
            raise InterlockError(Reason.NOT_FOUND, message)
        return self._disks.snapshots


def _checked(snapshot_id: str) -> str:
    return fields.required("snapshot_id", snapshot_id, fields.MAX_NAME)


def _log_undo(tx: Transaction, undo: UndoReport, actor: str, revision: str) -> None:
    key = fields.digest("undo", actor, undo.id)
    if receipts.get(tx.connection, key):
        return
    entry = Decision(
        kind=DecisionKind.UNDO,
        session_id=undo.session_id,
        chosen=fields.storable(mask(undo.summary)),
        actor=actor,
        subject_id=undo.snapshot_id,
        policy_revision=revision,
        project=fields.storable(mask(undo.project)),
        agent=mask(undo.agent),
        requester=actor,
    )
    decisions.append(tx, [entry])
    receipts.save(tx, Receipt(key))
