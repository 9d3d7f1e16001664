"""Recording, using and closing departures."""

from typing import NamedTuple

import msgspec

from interlock.app import sessions
from interlock.app.context import Context
from interlock.app.credentials import Principal
from interlock.app.gates import gate_of_tier, policy_for
from interlock.model import fields
from interlock.model.decisions import Approver, Decision, DecisionKind
from interlock.model.departures import KEY_LENGTH, DepartureRequest, covering, size
from interlock.model.errors import InterlockError, Reason
from interlock.model.gates import Tier
from interlock.model.grants import GrantState, Scope
from interlock.model.prompts import Asker
from interlock.model.sessions import Session
from interlock.policy.policy import Policy
from interlock.present.masking import mask
from interlock.present.quoting import id_reused, quoted
from interlock.store import decisions, departures, receipts
from interlock.store import sessions as stored_sessions
from interlock.store.grants import NewGrant
from interlock.store.receipts import Receipt
from interlock.store.transaction import Transaction

MAX_OPEN_BYTES = 3 << 20
"""Of one session's open departures, so that the session fits in a gRPC message."""


class _Draft(NamedTuple):
    grant: NewGrant
    asker: Asker
    request_id: str


class Departures:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def record(self, agent: Principal, request: DepartureRequest) -> Decision:
        asker = sessions.reported_asker(agent, request.agent, request.project)
        policy = await self._policy_for(asker, request.session_id)
        grant = NewGrant(departure_entry(request, policy, agent.name))
        if request.request_id:
            key = fields.digest(request.session_id, request.request_id)[:KEY_LENGTH]
            grant = NewGrant(grant.entry, request_key=key, fingerprint=request.fingerprint())
        return await self._context.store.write_together(_record_all, _Draft(grant, asker, request.request_id))

    async def use(self, agent: Principal, session_id: str, gate: str, tool_call_id: str) -> Decision | None:
        """The departure that covers a soft gate, if any. One for a single use is spent."""
        policy = await self._policy_for(sessions.reported_asker(agent, "", ""), fields.session_id(session_id))
        gate_of_tier(policy.gates, gate, Tier.SOFT)
        fields.optional("tool_call_id", tool_call_id, fields.MAX_CALL_ID)
        key = fields.digest("use", session_id, tool_call_id, gate) if tool_call_id else ""
        return await self._context.store.write(_use, agent, session_id, gate, key)

    async def close(self, reviewer: Principal, departure_id: str) -> None:
        fields.required("departure_id", departure_id, fields.MAX_NAME)
        await self._context.store.write(self._close, reviewer, departure_id)

    async def _policy_for(self, asker: Asker, session_id: str) -> Policy:
        """A section may make a gate soft in one project only, which is then the session's."""
        policy = self._context.policy
        if policy.sections and not asker.project:
            session = await self._context.store.read(stored_sessions.get, fields.session_id(session_id))
            if session:
                asker = sessions.completed(asker, session)
        return policy_for(policy, asker)

    def _close(self, tx: Transaction, reviewer: Principal, departure_id: str) -> None:
        self._context.credentials.confirm_reviewer(tx, reviewer)
        departure = departures.get(tx.connection, departure_id)
        if departure is None:
            message = f"no departure has the id {quoted(departure_id)}; ListSessions shows the open ones"
            raise InterlockError(Reason.NOT_FOUND, message)
        if departure.grant_state is not GrantState.OPEN:
            raise InterlockError(Reason.ALREADY_ENDED, f"departure `{departure_id}` has already ended")
        departures.end(tx, [departure], GrantState.REVOKED)
        closure = msgspec.structs.replace(
            departure,
            kind=DecisionKind.CLOSURE,
            approver=Approver.USER,
            actor=reviewer.name,
            policy_revision=self._context.policy.revision,
        )
        decisions.append(tx, [closure])


def departure_entry(request: DepartureRequest, policy: Policy, actor: str) -> Decision:
    """Check a request, and make the log entry that would record it."""
    gate = gate_of_tier(policy.gates, request.gate, Tier.SOFT)
    if request.scope is None or request.scope is Scope.PROJECT:
        problem = "is unset" if request.scope is None else "cannot be project for a departure"
        raise fields.invalid(f"`scope` {problem}; choose once, slice or session")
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
        policy_revision=policy.revision,
        requester=actor,
    )


def _record_all(tx: Transaction, drafts: list[_Draft]) -> list[Decision | InterlockError]:
    """Record many departures with a fixed number of statements."""
    batch = _Batch(tx, drafts)
    results: list[Decision | InterlockError] = []
    for draft in drafts:
        try:
            results.append(batch.admit(draft))
        except InterlockError as error:
            results.append(error)
    batch.save()
    return results


class _Batch:
    """The departures of one commit, and the sessions that they change."""

    def __init__(self, tx: Transaction, drafts: list[_Draft]) -> None:
        self._tx = tx
        self._sessions = stored_sessions.get_many(tx.connection, {d.grant.entry.session_id for d in drafts})
        keys = [draft.grant.request_key for draft in drafts if draft.grant.request_key]
        self._recorded = departures.recorded_requests(tx.connection, keys)
        self._admitted: list[NewGrant] = []
        self._admitted_by_key: dict[str, NewGrant] = {}

    def admit(self, draft: _Draft) -> Decision:
        entry, now = draft.grant.entry, self._tx.now
        session = self._sessions.get(entry.session_id) or Session(entry.session_id, entry.actor, now)
        if session.owner != entry.actor:
            raise sessions.not_yours(session)
        if repeated := self._repeated(draft):
            return repeated
        if entry.scope is Scope.SLICE:
            if not session.active_slice:
                message = (
                    "scope slice needs an active slice; start one with UpdateSession, or use session or once"
                )
                raise InterlockError(Reason.NO_ACTIVE_SLICE, message)
            entry.slice = session.active_slice
        open_bytes = session.departure_bytes + size(entry)
        if open_bytes > MAX_OPEN_BYTES:
            message = (
                "this session's open departures have reached 3 MiB; have some closed, or end their slice"
            )
            raise InterlockError(Reason.LIMIT_REACHED, message)
        session = sessions.after_activity(session, draft.asker, now)
        entry.project, entry.agent = session.project, session.agent
        self._sessions[session.id] = msgspec.structs.replace(session, departure_bytes=open_bytes)
        self._admitted.append(draft.grant)
        if draft.grant.request_key:
            self._admitted_by_key[draft.grant.request_key] = draft.grant
        return entry

    def save(self) -> None:
        changed = {grant.entry.session_id for grant in self._admitted}
        stored_sessions.save(self._tx, [self._sessions[session_id] for session_id in changed])
        departures.add(self._tx, self._admitted)

    def _repeated(self, draft: _Draft) -> Decision | None:
        """The departure that an earlier request with the same id recorded."""
        key = draft.grant.request_key or ""
        departure: Decision | None
        if admitted := self._admitted_by_key.get(key):
            fingerprint, departure = admitted.fingerprint, admitted.entry
        elif recorded := self._recorded.get(key):
            fingerprint = recorded.fingerprint
            departure = departures.get(self._tx.connection, recorded.departure_id)
        else:
            return None
        if fingerprint != draft.grant.fingerprint:
            raise id_reused(draft.request_id)
        return departure


def _use(tx: Transaction, agent: Principal, session_id: str, gate: str, key: str) -> Decision | None:
    sessions.check_owner(stored_sessions.get(tx.connection, session_id), agent)
    receipt = receipts.get(tx.connection, key)
    if receipt and receipt.is_replayable(tx.now):
        return departures.get(tx.connection, receipt.subject_id)
    departure = covering(departures.open_in(tx.connection, session_id, gate))
    if departure and departure.scope is Scope.ONCE:
        departures.use(tx, [departure])
        receipts.save(tx, Receipt(key, departure.subject_id, allowed_at=tx.now))
    return departure
