"""The guard's transactions: spend what covers a call, or find the prompt that holds it."""

from dataclasses import dataclass, replace

import msgspec

from interlock.app import deliveries, lifecycle, presence, sessions
from interlock.app.attempts import Attempt
from interlock.app.covering import Cover, covering_approvals, find_cover, live_prompts, use_cover
from interlock.app.deliveries import Delivery
from interlock.app.entries import entries_for
from interlock.model import approvers, fields
from interlock.model.decisions import DecisionKind
from interlock.model.errors import InterlockError, Reason
from interlock.model.findings import Finding
from interlock.model.grants import GrantState, Scope
from interlock.model.prompts import SUPERSEDED, ApprovalQuestion, Prompt, PromptState
from interlock.model.saved_work import SnapshotRecord
from interlock.model.sessions import Session
from interlock.store import decisions, grants, prompts, receipts, snapshots
from interlock.store.receipts import Receipt
from interlock.store.transaction import Transaction

_UNANSWERED_SECONDS = 15 * 60
"""How long a repeat of a call gets its timeout or cancellation again, before it may ask anew."""
_LONGEST_REASONS = 2 * fields.MAX_TEXT


@dataclass(frozen=True, slots=True)
class Outcome:
    prompt: Prompt | None = None
    allowed: bool = False
    uncovered: tuple[Finding, ...] = ()
    """The soft findings that have no departure."""
    agent_waits: bool = True
    """False if the prompt is pending, no reviewer can be reached, and the agent does not wait anyway."""
    needs_snapshot: bool = False
    """The call is covered, and nothing is spent until its stake has been saved."""
    is_outgrown: bool = False
    """The prompt was approved, but under a policy that asked for less."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """How far the guard has come with an attempt."""

    needs_snapshot: bool = False
    """Whether the call has a stake that is not saved yet."""
    snapshot: SnapshotRecord | None = None
    awaited: Prompt | None = None
    """The prompt for which the call has waited."""
    may_ask: bool = True
    """Whether a call that has outgrown that prompt may start another."""


def spend(tx: Transaction, attempt: Attempt, progress: Progress) -> Outcome:
    """Decide a call that has findings."""
    session = _claim_session(tx, attempt)
    receipt = receipts.get(tx.connection, attempt.receipt_key)
    earlier = prompts.get(tx.connection, receipt.subject_id) if receipt and receipt.subject_id else None
    is_replay = receipt is not None and receipt.is_replayable(tx.now) and _may_replay(attempt, earlier)
    live = live_prompts(tx, attempt)
    cover = Cover() if is_replay else find_cover(tx, attempt, live)
    if cover.lacks_approval or cover.uncovered:
        if refusal := _earlier_refusal(tx, attempt, earlier, progress):
            return Outcome(refusal, is_outgrown=refusal.is_usable(tx.now))
        if cover.uncovered:
            return Outcome(uncovered=cover.uncovered)
        held = _hold(tx, attempt, live, session)
        assert held.prompt
        if earlier is None or earlier.id != held.prompt.id:
            receipts.save(tx, Receipt(attempt.receipt_key, held.prompt.id))
        return held
    if progress.needs_snapshot:
        return Outcome(needs_snapshot=True)
    if progress.snapshot:
        snapshots.add(tx, progress.snapshot)
    return Outcome(earlier if is_replay else _use(tx, attempt, cover), allowed=True)


def request(tx: Transaction, attempt: Attempt, receipt: Receipt) -> Outcome:
    """Find or start the prompt for a call that is to be made later."""
    session = _claim_session(tx, attempt)
    if earlier := lifecycle.asked_before(tx, receipt, attempt.call_id):
        return _join(tx, attempt, lifecycle.settled(tx, attempt.policy, earlier))
    live = live_prompts(tx, attempt)
    if approvals := covering_approvals(tx, attempt, live):
        lifecycle.remember(tx, receipt, approvals[0])
        return Outcome(approvals[0])
    held = _hold(tx, attempt, live, session)
    assert held.prompt
    lifecycle.remember(tx, receipt, held.prompt)
    return replace(held, prompt=_with_reason(tx, held.prompt, attempt.question.why))


def record_pass(tx: Transaction, attempt: Attempt, snapshot: SnapshotRecord | None) -> None:
    """Record a call that passes with no grant, and yet is not ordinary."""
    _claim_session(tx, attempt)
    if snapshot:
        snapshots.add(tx, snapshot)
    if not attempt.call.passes:
        return
    receipt = receipts.get(tx.connection, attempt.receipt_key)
    if not (receipt and receipt.is_replayable(tx.now)):
        _log_passes(tx, attempt)
        receipts.save(tx, Receipt(attempt.receipt_key, allowed_at=tx.now))


def record_denial(tx: Transaction, attempt: Attempt) -> None:
    _claim_session(tx, attempt)
    if receipts.get(tx.connection, attempt.receipt_key) is None:
        subject = attempt.subject(attempt.question)
        decisions.append(tx, entries_for(DecisionKind.DENIAL, subject, attempt.policy.revision))
        receipts.save(tx, Receipt(attempt.receipt_key))


def identify(tx: Transaction, attempt: Attempt, delivery: Delivery) -> str:
    """The id that every delivery of the attempt's call shares."""
    _claim_session(tx, attempt)
    return deliveries.identify(tx, delivery, attempt.session_id, attempt.command_digest, attempt.call_id)


def _claim_session(tx: Transaction, attempt: Attempt) -> Session:
    return sessions.claim(tx, attempt.agent, attempt.session_id, attempt.call.asker)


def _may_replay(attempt: Attempt, approval: Prompt | None) -> bool:
    """A repeat is allowed again only while it puts no more at stake than the reviewer was shown."""
    if approval is None or approval.grant is None:
        return True
    if approval.grant.scope is not Scope.ONCE:
        return approval.grant.state is not GrantState.REVOKED
    return attempt.is_in_project_of(approval) and attempt.is_shown_by(approval)


def _use(tx: Transaction, attempt: Attempt, cover: Cover) -> Prompt | None:
    approval = use_cover(tx, attempt, cover)
    _log_passes(tx, attempt)
    receipts.save(tx, Receipt(attempt.receipt_key, approval.id if approval else "", allowed_at=tx.now))
    return approval


def _log_passes(tx: Transaction, attempt: Attempt) -> None:
    for kind, outline in attempt.call.passes.items():
        decisions.append(tx, entries_for(kind, attempt.subject(outline), attempt.policy.revision))


def _earlier_refusal(
    tx: Transaction, attempt: Attempt, earlier: Prompt | None, progress: Progress
) -> Prompt | None:
    """The ended prompt that answers this call, so that nobody is asked again."""
    if progress.awaited:
        awaited = lifecycle.get(tx, progress.awaited.id)
        is_outgrown = (
            awaited.is_usable(tx.now) or awaited.choice == SUPERSEDED or not attempt.is_shown_by(awaited)
        )
        return None if is_outgrown and progress.may_ask else awaited
    if earlier:
        earlier = lifecycle.settled(tx, attempt.policy, earlier)
        if _refuses_a_repeat(earlier, tx.now):
            return earlier
    if attempt.declared_action:
        last = prompts.last_declared(tx.connection, attempt.session_id, attempt.declared_action)
        if last and last.state is PromptState.DECLINED:
            return last
    return None


def _refuses_a_repeat(prompt: Prompt, now: float) -> bool:
    """Whether a repeat of the call that waited on `prompt` gets its refusal again."""
    if prompt.grant:
        return prompt.grant.state is GrantState.REVOKED
    if prompt.state is PromptState.DECLINED:
        return True
    if prompt.ended_at is None or prompt.choice == SUPERSEDED:
        return False
    return now - prompt.ended_at < _UNANSWERED_SECONDS


def _hold(tx: Transaction, attempt: Attempt, live: list[Prompt], session: Session) -> Outcome:
    """Join the open prompt that shows all of the attempt, or else start one."""
    for prompt in live:
        if prompt.grant is None and attempt.is_shown_by(prompt):
            return _join(tx, attempt, prompt)
    agent_waits = _agent_waits(tx, attempt, ())
    earlier_reason = _end_outgrown(tx, attempt, live)
    prompt = lifecycle.ask(
        tx,
        attempt.session_id,
        msgspec.structs.replace(attempt.question, why=attempt.question.why or earlier_reason),
        attempt.timeout,
        asker=sessions.completed(attempt.call.asker, session),
        agent_is_waiting=agent_waits,
        command_digest=attempt.command_digest,
        binding=attempt.call.binding,
        declared_action=attempt.declared_action,
        tool_call_id=attempt.call_id,
    )
    return Outcome(prompt, agent_waits=agent_waits)


def _end_outgrown(tx: Transaction, attempt: Attempt, outgrown: list[Prompt]) -> str:
    """End the prompts and approvals that a new prompt replaces. Return the last reason given in them."""
    reason = ""
    for prompt in outgrown:
        assert isinstance(prompt.question, ApprovalQuestion)
        reason = prompt.question.why or reason
        if prompt.grant is None:
            lifecycle.supersede(tx, attempt.policy, prompt)
        elif prompt.grant.scope is Scope.ONCE:
            grants.end(tx, [prompt.grant.position], GrantState.LAPSED)
    return reason


def _join(tx: Transaction, attempt: Attempt, prompt: Prompt) -> Outcome:
    if prompt.state is not PromptState.PENDING:
        return Outcome(prompt)
    if not _agent_waits(tx, attempt, prompt.approvals):
        return Outcome(prompt, agent_waits=False)
    return Outcome(lifecycle.set_waiting(tx, prompt, True))


def _agent_waits(tx: Transaction, attempt: Attempt, approvals: tuple[approvers.Reviewer, ...]) -> bool:
    if attempt.wait_for_reviewer:
        return True
    return presence.can_reach_approver(tx, attempt.question.gates, attempt.agent.owner, approvals)


def _with_reason(tx: Transaction, prompt: Prompt, why: str) -> Prompt:
    """A request that joins a prompt adds its reason. The guard may have asked first, with none to give."""
    question = prompt.question
    assert isinstance(question, ApprovalQuestion)
    if why in question.why:
        return prompt
    reasons = f"{question.why}\n{why}" if question.why else why
    if len(reasons) > _LONGEST_REASONS:
        raise InterlockError(Reason.LIMIT_REACHED, f"prompt `{prompt.id}` has no room for more reasons; wait")
    return prompts.change(tx, prompt, question=msgspec.structs.replace(question, why=reasons))
