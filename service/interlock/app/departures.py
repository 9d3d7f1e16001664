"""Recording, using and closing departures."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from interlock.app import sessions as session_cases
from interlock.app.context import REPLAY_SECONDS, Context
from interlock.app.credentials import Principal
from interlock.app.gates import gate_of_tier
from interlock.model import departures, fields
from interlock.model.decisions import Approver, Decision, DecisionKind, Scope
from interlock.model.departures import DepartureRequest
from interlock.model.errors import InterlockError, Reason
from interlock.model.gates import Gate, Tier
from interlock.model.sessions import Session
from interlock.present.masking import mask
from interlock.present.quoting import id_reused, quoted
from interlock.store import decisions, prompts, sessions
from interlock.store.prompts import Receipt
from interlock.store.transaction import Transaction

MAX_OPEN_BYTES = 3 << 20
"""Of one session's open departures, so that the session fits in a gRPC message."""


class _Draft(NamedTuple):
    entry: Decision
    key: str | None
    fingerprint: str | None
    request_id: str


class Departures:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def record(self, agent: Principal, request: DepartureRequest) -> Decision:
        policy = self._context.policy
        entry = departure_entry(request, policy.gates, policy.revision, agent.name)
        if request.request_id:
            key = fields.digest(request.session_id, request.request_id)[:32]
            draft = _Draft(entry, key, fields.digest(request)[:32], request.request_id)
        else:
            draft = _Draft(entry, None, None, "")
        return await self._context.store.write_together(_record_all, draft)

    async def use(self, agent: Principal, session_id: str, gate: str, tool_call_id: str) -> Decision | None:
        """The departure that covers a soft gate, if any. One for a single use is spent."""
        fields.session_id(session_id)
        gate_of_tier(self._context.policy.gates, gate, Tier.SOFT)
        fields.optional("tool_call_id", tool_call_id, fields.MAX_CALL_ID)
        key = tool_call_id and fields.digest("use", session_id, tool_call_id, gate)
        return await self._context.store.write(_use, agent, session_id, gate, key)

    async def close(self, reviewer: Principal, departure_id: str) -> None:
        fields.required("departure_id", departure_id, fields.MAX_NAME)
        await self._context.store.write(_close, reviewer, departure_id, self._context.policy.revision)


def _record_all(tx: Transaction, drafts: list[_Draft]) -> list[Decision | InterlockError]:
    """Record many departures with a fixed number of statements."""
    known = sessions.get_many(tx.connection, {draft.entry.session_id for draft in drafts})
    earlier = sessions.recorded_requests(tx.connection, [draft.key for draft in drafts if draft.key])
    fresh: dict[str | None, _Draft] = {}
    grown: dict[str, Session] = {}
    added: list[tuple[Decision, str | None, str | None]] = []

    def admit(draft: _Draft) -> Decision | InterlockError:
        entry = draft.entry
        session = known.get(entry.session_id) or Session(entry.session_id, entry.actor, tx.now)
        if session.owner != entry.actor:
            return session_cases.not_yours(session)
        if draft.key in fresh:
            first = fresh[draft.key]
            return first.entry if first.fingerprint == draft.fingerprint else id_reused(draft.request_id)
        if draft.key in earlier:
            fingerprint, departure_id = earlier[draft.key]
            same = fingerprint == draft.fingerprint and sessions.departure(tx.connection, departure_id)
            return same[0] if same else id_reused(draft.request_id)
        if entry.scope is Scope.SLICE:
            if not session.active_slice:
                message = (
                    "scope slice needs an active slice; start one with UpdateSession, or use session or once"
                )
                return InterlockError(Reason.NO_ACTIVE_SLICE, message)
            entry.slice = session.active_slice
        size = session.departure_bytes + departures.size(entry)
        if size > MAX_OPEN_BYTES:
            message = (
                "this session's open departures have reached 3 MiB; have some closed, or end their slice"
            )
            return InterlockError(Reason.LIMIT_REACHED, message)
        known[session.id] = grown[session.id] = msgspec.structs.replace(session, departure_bytes=size)
        if draft.key:
            fresh[draft.key] = draft
        added.append(draft[:3])
        return entry

    results = [admit(draft) for draft in drafts]
    sessions.save(tx, grown.values())
    sessions.add_departures(tx, added)
    return results


def _use(tx: Transaction, agent: Principal, session_id: str, gate: str, key: str) -> Decision | None:
    session_cases.check_owner(sessions.get(tx.connection, session_id), agent)
    call = prompts.get_receipt(tx.connection, key)
    if call and is_replay(call, tx.now) and (used := sessions.departure(tx.connection, call.subject_id)):
        return used[0]
    departure = departures.covering(sessions.open_departures(tx.connection, session_id, gate))
    if departure and departure.scope is Scope.ONCE:
        sessions.end_departures(tx, [departure])
        prompts.save_receipt(tx, Receipt(key, departure.subject_id, allowed_at=tx.now))
    return departure


def is_replay(call: Receipt, now: float) -> bool:
    """Whether `call` was allowed so recently that this may be a retry after a lost reply."""
    return call.allowed_at is not None and abs(now - call.allowed_at) <= REPLAY_SECONDS


def _close(tx: Transaction, reviewer: Principal, departure_id: str, revision: str) -> None:
    found = sessions.departure(tx.connection, departure_id)
    if found is None:
        message = f"no departure has the id {quoted(departure_id)}; ListSessions shows the open ones"
        raise InterlockError(Reason.NOT_FOUND, message)
    departure, is_open = found
    if not is_open:
        raise InterlockError(Reason.ALREADY_ENDED, f"departure `{departure_id}` has already ended")
    sessions.end_departures(tx, [departure])
    closure = msgspec.structs.replace(
        departure,
        kind=DecisionKind.CLOSURE,
        approver=Approver.USER,
        actor=reviewer.name,
        policy_revision=revision,
    )
    decisions.append(tx, [closure])


def departure_entry(
    request: DepartureRequest, gates: Mapping[str, Gate], revision: str, actor: str
) -> Decision:
    """Check a request, and make the log entry that would record it."""
    gate = gate_of_tier(gates, request.gate, Tier.SOFT)
    if request.scope is None:
        raise fields.invalid("`scope` is unset; choose once, slice or session")
    fields.optional("request_id", request.request_id, fields.MAX_CALL_ID)
    return Decision(
        kind=DecisionKind.DEPARTURE,
        session_id=fields.session_id(request.session_id),
        gate=request.gate,
        tier=gate.tier,
        default=gate.default,
        chosen=mask(fields.required("chosen", request.chosen)),
        why=mask(fields.required("why", request.why)),
        cost_if_wrong=mask(fields.required("cost_if_wrong", request.cost_if_wrong)),
        approver=Approver.AGENT,
        actor=actor,
        scope=request.scope,
        tool_call_id=fields.optional("tool_call_id", request.tool_call_id, fields.MAX_CALL_ID),
        revisit_when=mask(fields.optional("revisit_when", request.revisit_when)),
        policy_revision=revision,
    )
