"""Acks, and what agents and reviewers can do with any prompt."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass

from interlock.app import answering, lifecycle, sessions
from interlock.app.answering import Answer
from interlock.app.context import Context
from interlock.app.credentials import Principal, Role
from interlock.app.presence import Presence
from interlock.app.waiting import Wait
from interlock.model import fields
from interlock.model.grants import ApprovalScope
from interlock.model.prompts import AckOption, AckQuestion, Asker, Prompt, PromptState, checked_timeout
from interlock.present.masking import mask
from interlock.present.questions import ack_question
from interlock.store import prompts
from interlock.store import sessions as stored_sessions
from interlock.store.receipts import Receipt
from interlock.store.transaction import Transaction, clock


@dataclass(frozen=True, slots=True, kw_only=True)
class AckRequest:
    session_id: str
    prompt: str
    options: Sequence[AckOption]
    request_id: str = ""
    timeout: float | None = None
    project: str = ""
    agent: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class _CheckedAck:
    session_id: str
    request_id: str
    receipt: Receipt
    question: AckQuestion
    asker: Asker
    timeout: float


class Prompts:
    def __init__(self, context: Context, presence: Presence) -> None:
        self._context = context
        self._store = context.store
        self._presence = presence

    async def await_ack(self, agent: Principal, request: AckRequest) -> AsyncGenerator[Prompt]:
        """Yield the prompt at once, at each heartbeat, and when it has ended."""
        ack = self._checked(agent, request)
        with Wait(self._context, agent) as wait:
            wait.reserve()
            prompt = await self._store.write(self._ask, agent, ack)
            del request, ack  # Thousands of waits may be open, so each keeps only its prompt.
            while prompt.state is PromptState.PENDING:
                wait.begin(prompt)
                yield prompt
                prompt = await wait.next_state(prompt)
        yield prompt

    async def cancel(self, agent: Principal, prompt_id: str, session_id: str = "") -> Prompt:
        """Withdraw a prompt. One that has already ended is returned as it is."""
        return await self._store.write(self._cancel, agent, _checked_id(prompt_id), session_id)

    async def get(self, reader: Principal, prompt_id: str) -> Prompt:
        prompt = lifecycle.found(await self._store.read(prompts.get, _checked_id(prompt_id)), prompt_id)
        if reader.role is not Role.AUDITOR:
            answering.check_may_answer(self._context.policy, reader.as_reviewer(), prompt)
        return prompt

    async def pending(self, reader: Principal, session_id: str = "") -> list[Prompt]:
        """The pending prompts that a reviewer or auditor may see, oldest first."""
        fields.optional("session_id", session_id, fields.MAX_NAME)
        return [prompt async for prompt in self._pending(reader, session_id)]

    def why_not_approve(self, reader: Principal, prompt: Prompt) -> str:
        """Why this reader cannot approve a pending prompt, or nothing if they can."""
        if reader.role is not Role.REVIEWER:
            return "an auditor can only read"
        return answering.why_not_approve(self._context.policy, reader.as_reviewer(), prompt)

    async def answer(
        self,
        reviewer: Principal,
        prompt_id: str,
        choice: str,
        comment: str = "",
        scope: ApprovalScope | None = None,
    ) -> Prompt:
        """The prompt comes back still pending if more people must approve."""
        reviewer.check_role(Role.REVIEWER)
        fields.required("choice", choice, fields.MAX_NAME)
        given = Answer(choice, mask(fields.optional("comment", comment)), scope or ApprovalScope.ONCE)
        prompt = await self._store.write(self._answer, reviewer, _checked_id(prompt_id), given)
        if prompt.state is not PromptState.PENDING:
            self._context.metrics.answers.labels(prompt.state).observe(max(0, clock() - prompt.created_at))
        return prompt

    async def revoke_approval(self, reviewer: Principal, prompt_id: str) -> None:
        """Take back an approval that is unused, or a standing one."""
        await self._store.write(self._revoke, reviewer, _checked_id(prompt_id))

    async def watch(
        self, reader: Principal | None = None, session_id: str = "", report_waiting: bool = False
    ) -> AsyncGenerator[Prompt | None]:
        """Yield each pending prompt, then None, then each that changes, with None as a heartbeat.

        While this is open a reviewer counts as reachable, on every replica. It ends with an error if
        `reader` is revoked. The service's own notifiers pass none, and see every prompt.
        """
        fields.optional("session_id", session_id, fields.MAX_NAME)
        shown = _ShownPrompts(report_waiting)
        with self._context.waits.watching() as mailbox:
            async with self._attached(reader):
                async for prompt in self._pending(reader, session_id):
                    shown.add_backlog(prompt)
                    yield prompt
                yield None
                while True:
                    await mailbox.woken
                    changed = self._context.waits.take(mailbox)
                    if reader:
                        self._context.credentials.confirm(reader)
                    news = [
                        prompt
                        for prompt in changed
                        if session_id in ("", prompt.session_id)
                        and (prompt.id in shown or self._may_see(reader, prompt))
                        and shown.is_news(prompt)
                    ]
                    for prompt in news:
                        yield prompt
                    if not news:
                        yield None

    def _attached(self, reader: Principal | None) -> AbstractAsyncContextManager[None]:
        if reader is None:
            return self._presence.attached()
        return (
            self._presence.attached(reader.as_reviewer()) if reader.role is Role.REVIEWER else nullcontext()
        )

    def _may_see(self, reader: Principal | None, prompt: Prompt) -> bool:
        return reader is None or answering.may_see(self._context.policy, reader, prompt)

    async def _pending(self, reader: Principal | None, session_id: str) -> AsyncGenerator[Prompt]:
        ids = await self._store.read(prompts.pending_ids, session_id)
        for start in range(0, len(ids), prompts.PAGE):
            for prompt in await self._store.read(prompts.get_many, ids[start : start + prompts.PAGE]):
                if prompt.is_open(clock()) and self._may_see(reader, prompt):
                    yield prompt

    def _checked(self, agent: Principal, request: AckRequest) -> _CheckedAck:
        session_id = fields.session_id(request.session_id)
        question = ack_question(request.prompt, request.options)
        return _CheckedAck(
            session_id=session_id,
            request_id=request.request_id,
            question=question,
            timeout=checked_timeout(request.timeout, self._context.policy.timeouts.prompt_seconds),
            receipt=lifecycle.request_receipt(
                session_id, request.request_id, "ack", request.prompt, request.options
            ),
            asker=sessions.reported_asker(agent, request.agent, request.project),
        )

    def _ask(self, tx: Transaction, agent: Principal, ack: _CheckedAck) -> Prompt:
        session = sessions.claim(tx, agent, ack.session_id, ack.asker)
        if earlier := lifecycle.asked_before(tx, ack.receipt, ack.request_id):
            return lifecycle.set_waiting(tx, lifecycle.settled(tx, self._context.policy, earlier), True)
        asker = sessions.completed(ack.asker, session)
        prompt = lifecycle.ask(
            tx, ack.session_id, ack.question, ack.timeout, asker=asker, agent_is_waiting=True
        )
        lifecycle.remember(tx, ack.receipt, prompt)
        return prompt

    def _cancel(self, tx: Transaction, agent: Principal, prompt_id: str, session_id: str) -> Prompt:
        prompt = lifecycle.get(tx, prompt_id)
        sessions.check_owner(stored_sessions.get(tx.connection, prompt.session_id), agent)
        in_session = lifecycle.found(prompt if session_id in ("", prompt.session_id) else None, prompt_id)
        return lifecycle.cancel(tx, self._context.policy, in_session)

    def _answer(self, tx: Transaction, reviewer: Principal, prompt_id: str, given: Answer) -> Prompt:
        self._context.credentials.confirm_reviewer(tx, reviewer)
        return answering.answer(tx, self._context.policy, reviewer.as_reviewer(), prompt_id, given)

    def _revoke(self, tx: Transaction, reviewer: Principal, prompt_id: str) -> None:
        self._context.credentials.confirm_reviewer(tx, reviewer)
        answering.revoke(tx, self._context.policy, reviewer.as_reviewer(), prompt_id)


class _ShownPrompts:
    """The pending prompts that one watch has been sent."""

    def __init__(self, report_waiting: bool) -> None:
        self._report_waiting = report_waiting
        self._backlog_versions: dict[str, int] = {}
        self._appearances: dict[str, int] = {}

    def __contains__(self, prompt_id: str) -> bool:
        return prompt_id in self._appearances

    def add_backlog(self, prompt: Prompt) -> None:
        self._backlog_versions[prompt.id] = prompt.version
        self._appearances[prompt.id] = self._appearance(prompt)

    def is_news(self, prompt: Prompt) -> bool:
        """Whether a change is worth sending. If so, it counts as sent."""
        if prompt.version <= self._backlog_versions.get(prompt.id, 0):
            return False
        before = self._appearances.pop(prompt.id, None)
        if prompt.state is not PromptState.PENDING:
            return True
        self._appearances[prompt.id] = self._appearance(prompt)
        return self._appearances[prompt.id] != before

    def _appearance(self, prompt: Prompt) -> int:
        is_waiting = prompt.agent_is_waiting if self._report_waiting else None
        return hash((prompt.question, prompt.approvals, is_waiting))


def _checked_id(prompt_id: str) -> str:
    return fields.required("prompt_id", prompt_id, fields.MAX_NAME)
