"""The steps of a prompt's life, each inside a write transaction."""

import secrets

from interlock.app.credentials import Principal
from interlock.model import fields
from interlock.model.decisions import Decision, DecisionKind
from interlock.model.errors import InterlockError, Reason
from interlock.model.prompts import (
    APPROVE,
    DECLINE,
    TIMEOUT,
    AckQuestion,
    ApprovalQuestion,
    Grant,
    Prompt,
    PromptState,
    command_entries,
)
from interlock.policy.policy import Policy
from interlock.present.markdown import render_all
from interlock.present.quoting import id_reused, quoted
from interlock.store import decisions, prompts
from interlock.store.prompts import Receipt
from interlock.store.transaction import Transaction

MAX_PENDING = 1_000
"""Prompts in one session."""


def ask(
    tx: Transaction,
    session_id: str,
    question: ApprovalQuestion | AckQuestion,
    timeout: float,
    command_digest: str = "",
    tool_call_id: str = "",
) -> Prompt:
    if prompts.count_pending(tx.connection, session_id) >= MAX_PENDING:
        message = f"this session has {MAX_PENDING:,} prompts pending; wait for answers, or cancel some"
        raise InterlockError(Reason.LIMIT_REACHED, message)
    prompt = Prompt(
        id=f"p-{secrets.token_hex(8)}",
        session_id=session_id,
        question=question,
        created_at=tx.now,
        deadline=tx.now + timeout,
        command_digest=command_digest,
        tool_call_id=tool_call_id,
    )
    return prompts.add(tx, prompt)


def request(session_id: str, request_id: str, *content: object) -> Receipt:
    """A request that makes a prompt. With no id, it cannot be repeated."""
    if not fields.optional("request_id", request_id, fields.MAX_CALL_ID):
        return Receipt("")
    return Receipt(fields.digest("request", session_id, request_id), fingerprint=fields.digest(*content))


def asked_before(tx: Transaction, call: Receipt, request_id: str) -> Prompt | None:
    """The prompt to which this request re-attaches, if any."""
    earlier = prompts.get_receipt(tx.connection, call.key)
    if earlier and earlier.fingerprint != call.fingerprint:
        raise id_reused(request_id)
    return prompts.get(tx.connection, earlier.subject_id) if earlier else None


def remember(tx: Transaction, call: Receipt, prompt: Prompt) -> None:
    prompts.save_receipt(tx, Receipt(call.key, prompt.id, call.fingerprint))


def found(prompt: Prompt | None, prompt_id: str) -> Prompt:
    if prompt is None:
        message = f"no prompt has the id {quoted(prompt_id)}; `interlock review` shows those pending"
        raise InterlockError(Reason.NOT_FOUND, message)
    return prompt


def answer(
    tx: Transaction, policy: Policy, reviewer: Principal, prompt_id: str, choice: str, comment: str
) -> Prompt:
    prompt = found(prompts.get(tx.connection, prompt_id), prompt_id)
    if not prompt.is_open(tx.now):
        ended = PromptState.TIMED_OUT if prompt.state is PromptState.PENDING else prompt.state
        next_step = "that answer stands" if prompt.reviewer else "the agent must ask again"
        message = f"prompt `{prompt.id}` has already ended ({ended.replace('_', ' ')}); {next_step}"
        raise InterlockError(Reason.ALREADY_ENDED, message)
    state = state_after(prompt.question, choice)
    outcome: dict[str, object] = {"choice": choice, "comment": comment, "reviewer": reviewer.name}
    if state is PromptState.DECLINED:
        _log(tx, policy, DecisionKind.DECLINE, prompt, reviewer.name, comment)
    elif state is PromptState.APPROVED:
        entries = _log(tx, policy, DecisionKind.APPROVAL, prompt, reviewer.name, comment)
        expires_at = tx.now + policy.timeouts.approval_seconds
        outcome |= {"grant": Grant.UNUSED, "expires_at": expires_at, "markdown": render_all(entries)}
    return prompts.end(tx, prompt, state, **outcome)


def cancel(tx: Transaction, policy: Policy, prompt: Prompt) -> Prompt:
    if prompt.is_open(tx.now):
        return prompts.end(tx, prompt, PromptState.CANCELLED)
    return settled(tx, policy, prompt)


def settled(tx: Transaction, policy: Policy, prompt: Prompt) -> Prompt:
    """The prompt, timed out now if its deadline has passed."""
    if prompt.state is not PromptState.PENDING or prompt.is_open(tx.now):
        return prompt
    _log(tx, policy, DecisionKind.TIMEOUT, prompt)
    return prompts.end(tx, prompt, PromptState.TIMED_OUT, choice=TIMEOUT)


def time_out_overdue(tx: Transaction, policy: Policy) -> None:
    for prompt in prompts.overdue(tx.connection, tx.now):
        settled(tx, policy, prompt)


def revoke(tx: Transaction, policy: Policy, reviewer: Principal, prompt_id: str) -> None:
    prompt = found(prompts.get(tx.connection, prompt_id), prompt_id)
    if not prompt.is_usable(tx.now):
        if prompt.grant is None:
            problem = f"prompt `{prompt.id}` has granted no approval, so there is nothing to revoke"
        else:
            fate = "lapsed" if prompt.grant is Grant.UNUSED else f"been {prompt.grant}"
            problem = f"approval `{prompt.id}` has already {fate}"
        raise InterlockError(Reason.ALREADY_ENDED, problem)
    _log(tx, policy, DecisionKind.REVOCATION, prompt, reviewer.name)
    prompts.change(tx, prompt, grant=Grant.REVOKED)


def _log(
    tx: Transaction, policy: Policy, kind: DecisionKind, prompt: Prompt, reviewer: str = "", comment: str = ""
) -> list[Decision]:
    if isinstance(prompt.question, AckQuestion):
        return []
    entries = command_entries(
        kind,
        prompt.question,
        session_id=prompt.session_id,
        tool_call_id=prompt.tool_call_id or prompt.id,
        revision=policy.revision,
        prompt_id=prompt.id,
        reviewer=reviewer,
        comment=comment,
    )
    decisions.append(tx, entries)
    return entries


def state_after(question: ApprovalQuestion | AckQuestion, choice: str) -> PromptState:
    """The state in which `choice` leaves a prompt."""
    if isinstance(question, AckQuestion):
        states = {option.id: PromptState.ANSWERED for option in question.options}
    else:
        states = {APPROVE: PromptState.APPROVED, DECLINE: PromptState.DECLINED}
    if choice not in states:
        message = f"{quoted(choice)} is not a choice; answer {' or '.join(map(quoted, states))}"
        raise InterlockError(Reason.INVALID_CHOICE, message)
    return states[choice]
