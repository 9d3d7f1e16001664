"""The guard's transactions: spend what covers a command, or find the prompt that holds it."""

from dataclasses import dataclass

import msgspec

from interlock.app import lifecycle, presence, sessions
from interlock.app.credentials import Principal
from interlock.app.departures import is_replay
from interlock.model import departures, fields
from interlock.model.decisions import DecisionKind
from interlock.model.errors import InterlockError, Reason
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.prompts import ApprovalQuestion, Grant, Prompt, PromptState, command_entries
from interlock.policy.policy import Policy
from interlock.store import decisions, prompts
from interlock.store import sessions as stored_sessions
from interlock.store.prompts import Receipt
from interlock.store.transaction import Transaction

_UNANSWERED_HOLDS = 15 * 60
"""How long a repeat of a call gets its timeout or cancellation again, before it may ask anew."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """A stopped command, as one policy sees it."""

    agent: Principal
    policy: Policy
    session_id: str
    call_id: str
    """A tool call id or a request id."""
    digest: str
    question: ApprovalQuestion
    timeout: float
    may_ask: bool = False
    """Whether the question is ready to be stored, evidence and all."""

    def gates(self, tier: Tier) -> list[str]:
        return [gate.id for gate in self.question.gates if gate.tier is tier]

    @property
    def call_key(self) -> str:
        """A tool call is the same only for the same command, folder and gates."""
        gates = [(gate.id, gate.tier) for gate in self.question.gates]
        return self.call_id and fields.digest("call", self.session_id, self.call_id, self.digest, gates)


@dataclass(frozen=True, slots=True)
class Outcome:
    prompt: Prompt | None = None
    allowed: bool = False
    uncovered: tuple[Finding, ...] = ()
    """The soft findings that have no departure."""
    reviewer_is_reachable: bool = True


def spend(tx: Transaction, attempt: Attempt, awaited: str = "") -> Outcome | None:
    """Decide a command. None means that it needs a new prompt and the attempt may not ask.

    A call that has `awaited` a prompt is decided by that prompt, and never starts another.
    """
    sessions.claim(tx, attempt.agent, attempt.session_id)
    call = prompts.get_receipt(tx.connection, attempt.call_key)
    earlier = prompts.get(tx.connection, call.subject_id) if call and call.subject_id else None
    if call and is_replay(call, tx.now):
        return Outcome(earlier, allowed=True)

    needs_human = bool(attempt.gates(Tier.HARD))
    live = _live(tx, attempt) if needs_human else None
    approval = live if live and live.is_usable(tx.now) else None
    covers = {
        gate: departures.covering(stored_sessions.open_departures(tx.connection, attempt.session_id, gate))
        for gate in attempt.gates(Tier.SOFT)
    }
    missing = tuple(f for f in attempt.question.findings if f.gate in covers and not covers[f.gate])
    if approval or not (needs_human or missing):
        stored_sessions.spend_departures(tx, filter(None, covers.values()))
        approval = approval and prompts.change(tx, approval, grant=Grant.USED)
        prompts.save_receipt(
            tx, Receipt(attempt.call_key, approval.id if approval else "", allowed_at=tx.now)
        )
        return Outcome(approval, allowed=True)

    if awaited:
        return Outcome(lifecycle.found(prompts.get(tx.connection, awaited), awaited))
    if earlier and _still_answers(earlier := lifecycle.settled(tx, attempt.policy, earlier), tx.now):
        return Outcome(earlier)
    if missing:
        return Outcome(uncovered=missing)
    prompt = live or _ask(tx, attempt)
    if prompt is None:
        return None
    if not (earlier and earlier.id == prompt.id):
        prompts.save_receipt(tx, Receipt(attempt.call_key, prompt.id))
    return Outcome(prompt, reviewer_is_reachable=presence.is_reachable(tx))


def request(tx: Transaction, attempt: Attempt, call: Receipt) -> Outcome | None:
    """Find or start the prompt for a command that is to run later. None is as for `spend`."""
    sessions.claim(tx, attempt.agent, attempt.session_id)
    prompt = lifecycle.asked_before(tx, call, attempt.call_id)
    if prompt is None:
        prompt = _live(tx, attempt) or _ask(tx, attempt)
        if prompt is None:
            return None
        lifecycle.remember(tx, call, prompt)
        if prompt.is_open(tx.now):
            prompt = _with_reason(tx, prompt, attempt.question.why)
    prompt = lifecycle.settled(tx, attempt.policy, prompt)
    return Outcome(prompt, reviewer_is_reachable=presence.is_reachable(tx))


def log_denial(tx: Transaction, attempt: Attempt) -> None:
    sessions.claim(tx, attempt.agent, attempt.session_id)
    if prompts.get_receipt(tx.connection, attempt.call_key) is None:
        entries = command_entries(
            DecisionKind.DENIAL,
            attempt.question,
            session_id=attempt.session_id,
            tool_call_id=attempt.call_id,
            revision=attempt.policy.revision,
        )
        decisions.append(tx, [entry for entry in entries if entry.tier is Tier.DENY])
        prompts.save_receipt(tx, Receipt(attempt.call_key))


def _live(tx: Transaction, attempt: Attempt) -> Prompt | None:
    """A usable approval, or else an open prompt, that shows every finding of the attempt."""
    showing = [
        prompt
        for prompt in prompts.live_for_command(tx.connection, attempt.session_id, attempt.digest, tx.now)
        if isinstance(prompt.question, ApprovalQuestion) and prompt.question.covers(attempt.question)
    ]
    usable = (prompt for prompt in showing if prompt.is_usable(tx.now))
    return next(usable, None) or next((prompt for prompt in showing if prompt.is_open(tx.now)), None)


def _with_reason(tx: Transaction, prompt: Prompt, why: str) -> Prompt:
    """A request that joins a prompt adds its reason. The guard may have asked first, with none to give."""
    question = prompt.question
    assert isinstance(question, ApprovalQuestion)
    if why in question.why:
        return prompt
    reasons = f"{question.why}\n{why}" if question.why else why
    if len(reasons) > 2 * fields.MAX_TEXT:
        raise InterlockError(Reason.LIMIT_REACHED, f"prompt `{prompt.id}` has no room for more reasons; wait")
    return prompts.announce(tx, prompt, question=msgspec.structs.replace(question, why=reasons))


def _ask(tx: Transaction, attempt: Attempt) -> Prompt | None:
    if not attempt.may_ask:
        return None
    return lifecycle.ask(
        tx, attempt.session_id, attempt.question, attempt.timeout, attempt.digest, attempt.call_id
    )


def _still_answers(prompt: Prompt, now: float) -> bool:
    """Whether a repeat of the call that waited on `prompt` gets its refusal again."""
    if prompt.state is PromptState.DECLINED or prompt.grant is Grant.REVOKED:
        return True
    unanswered = prompt.state in (PromptState.TIMED_OUT, PromptState.CANCELLED)
    return unanswered and now - (prompt.ended_at or 0) < _UNANSWERED_HOLDS
