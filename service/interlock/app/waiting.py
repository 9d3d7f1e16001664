"""One agent's wait for a prompt to end."""

from types import TracebackType
from typing import Self

from interlock.app import lifecycle
from interlock.app.context import Context
from interlock.app.credentials import Principal
from interlock.app.waits import Mailbox, needs_waiters_attention
from interlock.model.prompts import Prompt, PromptState
from interlock.store import prompts
from interlock.store.transaction import Transaction, clock

_OVERDUE_SECONDS = 2
"""How long after its deadline a prompt should surely have timed out."""


class Wait:
    """May hold one of the server's places for waits. If its agent leaves early, the reviewer is told."""

    __slots__ = ("_agent", "_context", "_mailbox", "_pending_id")

    def __init__(self, context: Context, agent: Principal) -> None:
        self._context = context
        self._agent = agent
        self._mailbox: Mailbox | None = None
        self._pending_id = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        waits = self._context.waits
        if self._mailbox:
            waits.release(self._mailbox)
        # When the server stops, its agents re-attach.
        if self._pending_id and not waits.is_closed and not waits.is_followed(self._pending_id):
            self._context.store.write_unattended(_set_waiting, self._pending_id, False)

    def reserve(self) -> Mailbox:
        """Take a place. Do this before making a prompt, so that a full server's refusal stores nothing."""
        if self._mailbox is None:
            self._mailbox = self._context.waits.open()
        return self._mailbox

    def begin(self, prompt: Prompt) -> None:
        """Call this before telling the agent that `prompt` is pending."""
        self._pending_id = prompt.id

    async def next_state(self, prompt: Prompt) -> Prompt:
        """Return the prompt once it has ended, or unchanged when a heartbeat is due."""
        mailbox = self.reserve()
        latest = None if mailbox.prompt_id == prompt.id else await self._follow(mailbox, prompt)
        if latest is None:
            await mailbox.woken
            latest = await self._after_waking(mailbox, prompt)
        if latest.state is PromptState.PENDING and not latest.agent_is_waiting:
            # Another stream for the same prompt has closed, and did not know of this one.
            latest = await self._context.store.write(_set_waiting, prompt.id, True)
        if latest.state is PromptState.PENDING:
            return prompt
        self._pending_id = ""
        return latest

    async def _follow(self, mailbox: Mailbox, prompt: Prompt) -> Prompt | None:
        """Return a change that was delivered between the read that found it pending and now, if any."""
        context = self._context
        context.waits.follow(mailbox, prompt.id)
        if context.waits.version <= prompt.version:
            return None
        latest = lifecycle.found(await context.store.read(prompts.get, prompt.id), prompt.id)
        return latest if needs_waiters_attention(latest) else None

    async def _after_waking(self, mailbox: Mailbox, prompt: Prompt) -> Prompt:
        context = self._context
        changes = context.waits.take(mailbox)
        context.credentials.confirm(self._agent)
        if changes:
            return changes[-1]
        if clock() > prompt.deadline + _OVERDUE_SECONDS:
            # If the database is down, this ends the wait with that error.
            return await context.store.write(_settle, context, prompt.id)
        return prompt


def _set_waiting(tx: Transaction, prompt_id: str, is_waiting: bool) -> Prompt:
    return lifecycle.set_waiting(tx, lifecycle.get(tx, prompt_id), is_waiting)


def _settle(tx: Transaction, context: Context, prompt_id: str) -> Prompt:
    return lifecycle.settled(tx, context.policy, lifecycle.get(tx, prompt_id))
