"""One run of the hook: from its event to the lines of its reply, which `interlock_hook` describes."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace

import interlock_link
from interlock.app import deliveries
from interlock.app.credentials import Principal
from interlock.app.guard import Authorization, CommandRequest
from interlock.app.service import Interlock
from interlock.model import fields
from interlock.model.evaluation import Verdict
from interlock.web.hooks.dialects import DIALECTS, Answer
from interlock.web.hooks.events import Event, Kind
from interlock_hook import AGENT_TIMEOUTS, MARGIN

_WAITING = "Interlock is holding this command for you. Answer with `interlock inbox` or `interlock review`."
_STILL_OPEN = (
    "{reason}\nNo answer has come yet, so it was not run. Ask the user to answer prompt {id} with"
    " `interlock inbox` or `interlock review`, then run exactly the same command again."
)
_SESSION = "If an Interlock tool asks for a session_id, it is {}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    service: Interlock
    principal: Principal
    agent: str
    event: Event
    run_id: str
    entry: str
    wait: float | None
    """How long this run may wait for a human, if its entry says."""
    waited: float
    send: Callable[[list[str]], Awaitable[None]]
    """Sends lines ahead of the last ones."""

    async def reply(self) -> list[str]:
        event, dialect = self.event, DIALECTS[self.agent]
        if event.kind is Kind.COMMAND:
            return await self._guard()
        if event.kind in (Kind.START, Kind.PROMPT):
            tail = (await self.service.sessions.get(self.principal, event.session_id)).context_tail
            lines = [tail, _SESSION.format(event.session_id) if event.kind is Kind.START else ""]
            text = "\n".join(filter(None, lines))
            change = interlock_link.ONLY if event.replaces_session else interlock_link.SEEN
            answer = DIALECTS[event.sender].context(event, text) if text else dialect.no_opinion(event)
            return [self._link(change), *self._print(answer)]
        ended = [self._link(interlock_link.ENDED)] if event.kind is Kind.END else []
        return [*ended, *self._print(dialect.no_opinion(event))]

    async def _guard(self) -> list[str]:
        event, dialect = self.event, DIALECTS[self.agent]
        request = CommandRequest(
            session_id=event.session_id,
            command=event.command,
            cwd=event.command_cwd,
            call_id=event.call_id,
            wait_for_reviewer=True,
        )
        is_ordinary = await deliveries.is_ordinary(self.service, request)
        if event.is_probe:
            return self._print(dialect.no_opinion(event) if is_ordinary else dialect.deny("It is gated."))
        if is_ordinary:
            return [self._link(interlock_link.ROUTINE), *self._print(dialect.no_opinion(event))]
        await self.send([self._link(interlock_link.SEEN)])
        decision = await self._authorize(request)
        prompt = decision.prompt
        if decision.allowed:
            return self._print(dialect.approved(event, decision.reason if prompt and prompt.comment else ""))
        if prompt and decision.is_pending:
            return self._deny(_STILL_OPEN.format(reason=decision.reason, id=prompt.id))
        if prompt is None and decision.classification.verdict is not Verdict.DENY:
            return self._deny(f"{decision.reason}\n{_SESSION.format(event.session_id)}")
        return self._deny(decision.reason)

    async def _authorize(self, request: CommandRequest) -> Authorization:
        """The decision or, if the run's time is up first, the prompt that is still pending."""
        event, loop = self.event, asyncio.get_running_loop()
        wait = AGENT_TIMEOUTS[event.sender] - MARGIN if self.wait is None else self.wait
        deadline = loop.time() + wait - self.waited
        # Parallel calls can share a millisecond. An entry with a name is one of a kind, and so never needs
        # the timestamp to know a repeat.
        timestamp = "" if self.entry else event.timestamp
        delivery = deliveries.Delivery(
            f"{self.agent} {self.entry}", event.call_id or timestamp or self.run_id
        )
        call_id = await deliveries.call_id(self.service, self.principal, request, delivery)
        updates = self.service.guard.authorize(self.principal, replace(request, call_id=call_id))
        async with aclosing(updates):
            latest = await anext(updates)
            notice = DIALECTS[self.agent].progress(_WAITING)
            shown = [f"show {json.dumps(notice)}"] if notice else []
            try:
                async with asyncio.timeout_at(deadline):
                    while latest.is_pending:
                        await self.send([f"wait {max(deadline - loop.time(), 0):.3f}", *shown])
                        latest, shown = await anext(updates), []
            except TimeoutError:
                pass
        return latest

    def _link(self, change: bytes) -> str:
        session_id = fields.session_id(self.event.session_id)
        content = json.dumps({"session_id": session_id, "cwd": self.event.cwd})
        return f"link {change.decode()} {fields.digest(session_id)[:32]} {content}"

    def _print(self, answer: Answer) -> list[str]:
        return [*([] if answer is None else [f"out {json.dumps(answer)}"]), f"exit {self.run_id} 0"]

    def _deny(self, reason: str) -> list[str]:
        if (self.event.sender, self.agent) == ("cursor", "claude"):
            # Cursor may not read Claude Code's form, as Copilot does, but every agent understands this.
            return [*(f"err {line}" for line in reason.split("\n")), f"exit {self.run_id} 2"]
        return self._print(DIALECTS[self.agent].deny(reason))
