"""What a reviewer does with a prompt, each inside a write transaction, and who may do it."""

from dataclasses import dataclass, replace

import msgspec

from interlock.app import lifecycle
from interlock.app.credentials import Principal, Role
from interlock.app.describing import allows_standing
from interlock.app.entries import entries_for, subject_of
from interlock.app.gates import policy_for
from interlock.app.standing import holder_key
from interlock.model import approvers
from interlock.model.approvers import Reviewer
from interlock.model.decisions import Decision, DecisionKind
from interlock.model.errors import InterlockError, Reason
from interlock.model.gates import Gate, Tier
from interlock.model.grants import STANDING_SECONDS, ApprovalScope, Grant, GrantState, Scope
from interlock.model.prompts import APPROVE, DECLINE, AckQuestion, ApprovalQuestion, Prompt, PromptState
from interlock.policy.policy import Policy
from interlock.present.markdown import render_all
from interlock.present.quoting import quoted
from interlock.store import decisions, grants, prompts
from interlock.store.grants import NewGrant
from interlock.store.transaction import Transaction


@dataclass(frozen=True, slots=True)
class Answer:
    choice: str
    comment: str
    scope: ApprovalScope


def current_gates(policy: Policy, prompt: Prompt) -> tuple[Gate, ...]:
    """A prompt's gates, with the rules for who may approve as the policy has them now."""
    if isinstance(prompt.question, AckQuestion):
        return ()
    policy = policy_for(policy, prompt.asker)

    def brought_up_to_date(asked: Gate) -> Gate:
        now = policy.gate(asked.id) or asked
        return replace(
            asked,
            approvers=now.approvers,
            approvals=now.approvals,
            self_approval=now.self_approval,
            standing=now.standing,
        )

    return tuple(map(brought_up_to_date, prompt.question.gates))


def may_see(policy: Policy, reader: Principal, prompt: Prompt) -> bool:
    """An auditor sees every prompt, and a reviewer those that they may answer."""
    if reader.role is Role.AUDITOR:
        return True
    return not approvers.why_not_answer(current_gates(policy, prompt), reader.as_reviewer())


def why_not_approve(policy: Policy, reviewer: Reviewer, prompt: Prompt) -> str:
    return approvers.why_not_approve(
        current_gates(policy, prompt), reviewer, prompt.asker.owner, prompt.approvals
    )


def check_may_answer(policy: Policy, reviewer: Reviewer, prompt: Prompt) -> None:
    if problem := approvers.why_not_answer(current_gates(policy, prompt), reviewer):
        raise InterlockError(Reason.NOT_AN_APPROVER, problem)


def state_after(question: ApprovalQuestion | AckQuestion, choice: str) -> PromptState:
    """The state in which `choice` leaves a prompt that needs no other answer."""
    if isinstance(question, AckQuestion):
        states = {option.id: PromptState.ANSWERED for option in question.options}
    else:
        states = {APPROVE: PromptState.APPROVED, DECLINE: PromptState.DECLINED}
    if choice not in states:
        message = f"{quoted(choice)} is not a choice; answer {' or '.join(map(quoted, states))}"
        raise InterlockError(Reason.INVALID_CHOICE, message)
    return states[choice]


def answer(tx: Transaction, policy: Policy, reviewer: Reviewer, prompt_id: str, given: Answer) -> Prompt:
    prompt = lifecycle.get(tx, prompt_id)
    check_may_answer(policy, reviewer, prompt)
    if not prompt.is_open(tx.now):
        raise _already_ended(prompt)
    state = state_after(prompt.question, given.choice)
    if state is PromptState.APPROVED:
        return _approve(tx, policy, reviewer, prompt, given)
    kind, label = DecisionKind.DECLINE, ""
    if isinstance(prompt.question, AckQuestion):
        kind = DecisionKind.QUESTION
        label = next(option.label for option in prompt.question.options if option.id == given.choice)
    entries = entries_for(
        kind, subject_of(prompt), policy.revision, reviewer=reviewer.name, comment=given.comment, answer=label
    )
    decisions.append(tx, entries)
    return prompts.end(tx, prompt, state, choice=given.choice, comment=given.comment, reviewer=reviewer.name)


def revoke(tx: Transaction, policy: Policy, reviewer: Reviewer, prompt_id: str) -> None:
    prompt = lifecycle.get(tx, prompt_id)
    check_may_answer(policy, reviewer, prompt)
    if prompt.grant is None:
        message = f"prompt `{prompt.id}` has granted no approval, so there is nothing to revoke"
        raise InterlockError(Reason.ALREADY_ENDED, message)
    state = prompt.grant.state_at(tx.now)
    if state is not GrantState.OPEN:
        fate = "lapsed" if state is GrantState.LAPSED else f"been {state}"
        raise InterlockError(Reason.ALREADY_ENDED, f"approval `{prompt.id}` has already {fate}")
    entries = entries_for(
        DecisionKind.REVOCATION,
        subject_of(prompt),
        policy.revision,
        reviewer=reviewer.name,
        scope=prompt.grant.scope,
    )
    decisions.append(tx, entries)
    grants.end(tx, [prompt.grant.position], GrantState.REVOKED)


def _approve(tx: Transaction, policy: Policy, reviewer: Reviewer, prompt: Prompt, given: Answer) -> Prompt:
    assert isinstance(prompt.question, ApprovalQuestion)
    gates = current_gates(policy, prompt)
    if problem := approvers.why_not_approve(gates, reviewer, prompt.asker.owner, prompt.approvals):
        reason = Reason.ALREADY_APPROVED if reviewer.is_among(prompt.approvals) else Reason.NOT_AN_APPROVER
        raise InterlockError(reason, problem)
    _check_scope(prompt.question, gates, given.scope)
    approvals = (*prompt.approvals, reviewer)
    question = msgspec.structs.replace(prompt.question, gates=gates)
    needs_others = approvers.lacking_approvals(gates, prompt.asker.owner, approvals)
    entries = entries_for(
        DecisionKind.ENDORSEMENT if needs_others else DecisionKind.APPROVAL,
        subject_of(prompt),
        policy.revision,
        reviewer=reviewer.name,
        comment=given.comment,
        scope=Scope(given.scope),
    )
    decisions.append(tx, entries)
    comment = "\n".join(filter(None, (prompt.comment, given.comment)))
    if needs_others:
        return prompts.change(tx, prompt, question=question, approvals=approvals, comment=comment)
    return prompts.end(
        tx,
        prompt,
        PromptState.APPROVED,
        question=question,
        approvals=approvals,
        choice=APPROVE,
        comment=comment,
        reviewer=reviewer.name,
        markdown=render_all(entries),
        grant=_open_grant(tx, policy, prompt, entries[0], given.scope),
    )


def _check_scope(question: ApprovalQuestion, gates: tuple[Gate, ...], scope: ApprovalScope) -> None:
    is_offered = any(offer.scope is scope for offer in question.offers)
    may_stand = all(allows_standing(gate) for gate in gates if gate.tier is Tier.HARD)
    if scope is not ApprovalScope.ONCE and not (is_offered and may_stand):
        message = f"this call cannot be approved for the {scope}; approve it for one use"
        raise InterlockError(Reason.INVALID_CHOICE, message)


def _open_grant(
    tx: Transaction, policy: Policy, prompt: Prompt, entry: Decision, scope: ApprovalScope
) -> Grant:
    if scope is ApprovalScope.ONCE:
        lifetime, holder = policy.timeouts.approval_seconds, None
    else:
        assert prompt.binding
        lifetime = STANDING_SECONDS[scope]
        holder = holder_key(scope, prompt.session_id, prompt.asker.requester, prompt.binding.root)
    expires_at = tx.now + lifetime
    grants.add(tx, [NewGrant(entry, expires_at, prompt.id, holder)])
    return Grant(position=entry.position, scope=entry.scope, granted_at=tx.now, expires_at=expires_at)


def _already_ended(prompt: Prompt) -> InterlockError:
    ended = PromptState.TIMED_OUT if prompt.state is PromptState.PENDING else prompt.state
    next_step = "that answer stands" if prompt.reviewer else "the agent must ask again"
    message = f"prompt `{prompt.id}` has already ended ({ended.replace('_', ' ')}); {next_step}"
    return InterlockError(Reason.ALREADY_ENDED, message)
