"""The guard's transactions: spend what covers a call, or find the prompt that holds it."""

from dataclasses import dataclass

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
    snapshot: SnapshotRecord | None = None
    awaited: Prompt | None = None
    """The prompt for which the call has waited."""
    may_ask: bool = True


def spend(tx: Transaction, attempt: Attempt, progress: Progress) -> Outcome:
    """Decide a call that has findings."""
    _claim_session(tx, attempt)
    receipt = receipts.get(tx.connection, attempt.receipt_key)
    earlier = prompts.get(tx.connection, receipt.subject_id) if receipt and receipt.subject_id else None
    is_replay = receipt is not None and receipt.is_replayable(tx.now) and _may_replay(attempt, earlier)
    live = live_prompts(tx, attempt)
    cover = Cover() if is_replay else find_cover(tx, attempt, live)
    if cover.lacks_approval or cover.uncovered:
        if earlier:
            earlier = lifecycle.settled(tx, attempt.policy, earlier)
        if refusal := _earlier_refusal(tx, attempt, earlier, progress):
            return Outcome(refusal, is_outgrown=refusal.is_usable(tx.now))
        return Outcome(uncovered=cover.uncovered) if cover.uncovered else _hold(tx, attempt, live, earlier)
    if progress.needs_snapshot:
        return Outcome(needs_snapshot=True)
    if progress.snapshot:
        snapshots.add(tx, progress.snapshot)
    if is_replay:
        return Outcome(earlier, allowed=True)
    approval = use_cover(tx, attempt, cover)
    _log_passes(tx, attempt)
    receipts.save(tx, Receipt(attempt.receipt_key, approval.id if approval else "", allowed_at=tx.now))
    return Outcome(approval, allowed=True)


def request(tx: Transaction, attempt: Attempt, receipt: Receipt) -> Outcome:
    """Find or start the prompt for a call that is to be made later."""
    _claim_session(tx, attempt)
    prompt = lifecycle.asked_before(tx, receipt, attempt.call_id)
    if prompt is None:
        live = live_prompts(tx, attempt)
        prompt = next(iter(covering_approvals(tx, attempt, live)), None) or _join_or_ask(tx, attempt, live)
        lifecycle.remember(tx, receipt, prompt)
        if prompt.is_open(tx.now):
            prompt = _with_reason(tx, prompt, attempt.question.why)
    return _pending_outcome(tx, attempt, lifecycle.settled(tx, attempt.policy, prompt))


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


def _claim_session(tx: Transaction, attempt: Attempt) -> None:
    sessions.claim(tx, attempt.agent, attempt.session_id, attempt.call.asker)


def _may_replay(attempt: Attempt, approval: Prompt | None) -> bool:
    """A repeat is allowed again only while it puts no more at stake than the reviewer was shown."""
    if approval is None or approval.grant is None:
        return True
    if approval.grant.scope is not Scope.ONCE:
        return approval.grant.state is not GrantState.REVOKED
    return attempt.is_in_project_of(approval) and attempt.is_shown_by(approval)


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
    if earlier and _refuses_a_repeat(earlier, tx.now):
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


def _hold(tx: Transaction, attempt: Attempt, live: list[Prompt], earlier: Prompt | None) -> Outcome:
    prompt = _join_or_ask(tx, attempt, live)
    if earlier is None or earlier.id != prompt.id:
        receipts.save(tx, Receipt(attempt.receipt_key, prompt.id))
    return _pending_outcome(tx, attempt, prompt)


def _join_or_ask(tx: Transaction, attempt: Attempt, live: list[Prompt]) -> Prompt:
    """The open prompt that shows all of the attempt. A new one replaces those that the call has outgrown."""
    for prompt in live:
        if prompt.grant is None and attempt.is_shown_by(prompt):
            return prompt
    question = attempt.question
    for outgrown in live:
        assert isinstance(outgrown.question, ApprovalQuestion)
        question = msgspec.structs.replace(question, why=question.why or outgrown.question.why)
        if outgrown.grant is None:
            lifecycle.supersede(tx, attempt.policy, outgrown)
        elif outgrown.grant.scope is Scope.ONCE:
            grants.end(tx, [outgrown.grant.position], GrantState.LAPSED)
    session = sessions.claim(tx, attempt.agent, attempt.session_id)
    return lifecycle.ask(
        tx,
        attempt.session_id,
        question,
        attempt.timeout,
        asker=sessions.completed(attempt.call.asker, session),
        agent_is_waiting=_agent_waits(tx, attempt, ()),
        command_digest=attempt.command_digest,
        binding=attempt.call.binding,
        declared_action=attempt.declared_action,
        tool_call_id=attempt.call_id,
    )


def _pending_outcome(tx: Transaction, attempt: Attempt, prompt: Prompt) -> Outcome:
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
