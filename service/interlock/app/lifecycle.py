"""The steps of a prompt's life that need no reviewer, each inside a write transaction."""

import secrets
from typing import Any

from interlock.app.entries import entries_for, subject_of
from interlock.model import fields
from interlock.model.decisions import DecisionKind
from interlock.model.errors import InterlockError, Reason
from interlock.model.prompts import SUPERSEDED, TIMEOUT, AckQuestion, ApprovalQuestion, Prompt, PromptState
from interlock.policy.policy import Policy
from interlock.present.quoting import id_reused, quoted
from interlock.store import decisions, prompts, receipts
from interlock.store.receipts import Receipt
from interlock.store.transaction import Transaction

MAX_PENDING = 1_000
"""Prompts in one session."""
_SUPERSEDED_COMMENT = "More came to be at stake than the reviewer was shown."


def ask(
    tx: Transaction, session_id: str, question: ApprovalQuestion | AckQuestion, timeout: float, **details: Any
) -> Prompt:
    """Open a prompt. `details` are its other fields."""
    if prompts.count_pending(tx.connection, session_id) >= MAX_PENDING:
        message = f"this session has {MAX_PENDING:,} prompts pending; wait for answers, or cancel some"
        raise InterlockError(Reason.LIMIT_REACHED, message)
    prompt = Prompt(
        id=f"p-{secrets.token_hex(8)}",
        session_id=session_id,
        question=question,
        created_at=tx.now,
        deadline=tx.now + timeout,
        **details,
    )
    return prompts.add(tx, prompt)


def request_receipt(session_id: str, request_id: str, *content: object) -> Receipt:
    """The receipt for a request that makes a prompt. With no id, the request cannot be repeated."""
    if not fields.optional("request_id", request_id, fields.MAX_CALL_ID):
        return Receipt("")
    return Receipt(fields.digest("request", session_id, request_id), fingerprint=fields.digest(*content))


def asked_before(tx: Transaction, receipt: Receipt, request_id: str) -> Prompt | None:
    """The prompt to which this request re-attaches, if any."""
    earlier = receipts.get(tx.connection, receipt.key)
    if earlier is None:
        return None
    if earlier.fingerprint != receipt.fingerprint:
        raise id_reused(request_id)
    return prompts.get(tx.connection, earlier.subject_id)


def remember(tx: Transaction, receipt: Receipt, prompt: Prompt) -> None:
    receipts.save(tx, Receipt(receipt.key, prompt.id, receipt.fingerprint))


def get(tx: Transaction, prompt_id: str) -> Prompt:
    return found(prompts.get(tx.connection, prompt_id), prompt_id)


def found(prompt: Prompt | None, prompt_id: str) -> Prompt:
    if prompt is None:
        message = f"no prompt has the id {quoted(prompt_id)}; `interlock review` shows those pending"
        raise InterlockError(Reason.NOT_FOUND, message)
    return prompt


def set_waiting(tx: Transaction, prompt: Prompt, is_waiting: bool) -> Prompt:
    """Record whether an agent waits for a pending prompt."""
    if prompt.state is not PromptState.PENDING or prompt.agent_is_waiting == is_waiting:
        return prompt
    return prompts.change(tx, prompt, agent_is_waiting=is_waiting)


def cancel(tx: Transaction, policy: Policy, prompt: Prompt) -> Prompt:
    if not prompt.is_open(tx.now):
        return settled(tx, policy, prompt)
    decisions.append(tx, entries_for(DecisionKind.WITHDRAWAL, subject_of(prompt), policy.revision))
    return prompts.end(tx, prompt, PromptState.CANCELLED)


def supersede(tx: Transaction, policy: Policy, prompt: Prompt) -> None:
    """Withdraw an open prompt whose card no longer shows all that is at stake."""
    kind = DecisionKind.WITHDRAWAL
    decisions.append(tx, entries_for(kind, subject_of(prompt), policy.revision, comment=_SUPERSEDED_COMMENT))
    prompts.end(tx, prompt, PromptState.CANCELLED, choice=SUPERSEDED)


def settled(tx: Transaction, policy: Policy, prompt: Prompt) -> Prompt:
    """The prompt, timed out now if its deadline has passed."""
    if prompt.state is not PromptState.PENDING or prompt.is_open(tx.now):
        return prompt
    decisions.append(tx, entries_for(DecisionKind.TIMEOUT, subject_of(prompt), policy.revision))
    return prompts.end(tx, prompt, PromptState.TIMED_OUT, choice=TIMEOUT)


def time_out_overdue(tx: Transaction, policy: Policy) -> None:
    for prompt in prompts.overdue(tx.connection, tx.now):
        settled(tx, policy, prompt)
