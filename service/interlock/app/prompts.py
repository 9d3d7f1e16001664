"""Acks, and what agents and reviewers can do with any prompt."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass

from interlock.app import lifecycle, sessions
from interlock.app.context import Context
from interlock.app.credentials import Principal
from interlock.app.presence import Presence
from interlock.app.waiting import next_state
from interlock.model import fields
from interlock.model.prompts import (
    AckOption,
    AckQuestion,
    Prompt,
    PromptState,
    checked_timeout,
)
from interlock.present.masking import mask
from interlock.present.questions import ack_question
from interlock.store import prompts
from interlock.store import sessions as stored_sessions
from interlock.store.prompts import Receipt
from interlock.store.transaction import Transaction, clock


@dataclass(frozen=True, slots=True, kw_only=True)
class AckRequest:
    session_id: str
    prompt: str
    options: Sequence[AckOption]
    request_id: str = ""
    timeout: float | None = None


class Prompts:
    def __init__(self, context: Context, presence: Presence) -> None:
        self._context = context
        self._store = context.store
        self._presence = presence

    async def await_ack(self, agent: Principal, request: AckRequest) -> AsyncGenerator[Prompt]:
        """Yield the prompt at once, at each heartbeat, and when it has ended."""
        context = self._context
        session_id = fields.session_id(request.session_id)
        question = ack_question(request.prompt, request.options)
        timeout = checked_timeout(request.timeout, context.policy.timeouts.prompt_seconds)
        call = lifecycle.request(session_id, request.request_id, "ack", request.prompt, request.options)
        listener = context.board.open()
        try:
            prompt = await self._store.write(self._ask, agent, request, call, question, timeout)
            del request, call, question
            while prompt.state is PromptState.PENDING:
                yield prompt
                prompt = await next_state(context, agent, listener, prompt)
        finally:
            context.board.release(listener)
        yield prompt

    async def cancel(self, agent: Principal, prompt_id: str, session_id: str = "") -> Prompt:
        """Withdraw a prompt. One that has already ended is returned as it is."""
        return await self._store.write(self._cancel, agent, _checked(prompt_id), session_id)

    async def get(self, prompt_id: str) -> Prompt:
        """For reviewers."""
        return lifecycle.found(await self._store.read(prompts.get, _checked(prompt_id)), prompt_id)

    async def answer(self, reviewer: Principal, prompt_id: str, choice: str, comment: str = "") -> Prompt:
        fields.required("choice", choice, fields.MAX_NAME)
        comment = mask(fields.optional("comment", comment))
        policy = self._context.policy
        prompt = await self._store.write(
            lifecycle.answer, policy, reviewer, _checked(prompt_id), choice, comment
        )
        self._context.metrics.answers.labels(prompt.state).observe(max(0, clock() - prompt.created_at))
        return prompt

    async def revoke_approval(self, reviewer: Principal, prompt_id: str) -> None:
        await self._store.write(lifecycle.revoke, self._context.policy, reviewer, _checked(prompt_id))

    async def watch(
        self, reviewer: Principal | None = None, session_id: str = ""
    ) -> AsyncGenerator[Prompt | None]:
        """Yield each pending prompt, then None, then each that changes, with None as a heartbeat.

        While this is open a reviewer counts as reachable, on every replica. It ends with an error if
        `reviewer` is revoked; the service's own dialogs and notifiers pass none.
        """
        fields.optional("session_id", session_id, fields.MAX_NAME)
        board = self._context.board
        with board.watching() as listener:
            async with self._presence.attached():
                backlog = await self._store.read(prompts.pending_ids, session_id)
                shown = {}
                for start in range(0, len(backlog), prompts.PAGE):
                    for prompt in await self._store.read(
                        prompts.get_many, backlog[start : start + prompts.PAGE]
                    ):
                        if prompt.is_open(clock()):
                            shown[prompt.id] = prompt.version
                            yield prompt
                yield None
                while True:
                    changed = await board.receive(listener)
                    if reviewer:
                        self._context.credentials.confirm(reviewer)
                    news: list[Prompt | None] = [
                        prompt
                        for prompt in changed
                        if session_id in ("", prompt.session_id) and prompt.version > shown.get(prompt.id, 0)
                    ]
                    for item in news or [None]:
                        yield item

    def _ask(
        self,
        tx: Transaction,
        agent: Principal,
        request: AckRequest,
        call: Receipt,
        question: AckQuestion,
        timeout: float,
    ) -> Prompt:
        sessions.claim(tx, agent, request.session_id)
        if earlier := lifecycle.asked_before(tx, call, request.request_id):
            return lifecycle.settled(tx, self._context.policy, earlier)
        prompt = lifecycle.ask(tx, request.session_id, question, timeout)
        lifecycle.remember(tx, call, prompt)
        return prompt

    def _cancel(self, tx: Transaction, agent: Principal, prompt_id: str, session_id: str) -> Prompt:
        prompt = lifecycle.found(prompts.get(tx.connection, prompt_id), prompt_id)
        sessions.check_owner(stored_sessions.get(tx.connection, prompt.session_id), agent)
        in_session = lifecycle.found(prompt if session_id in ("", prompt.session_id) else None, prompt_id)
        return lifecycle.cancel(tx, self._context.policy, in_session)


def _checked(prompt_id: str) -> str:
    return fields.required("prompt_id", prompt_id, fields.MAX_NAME)
