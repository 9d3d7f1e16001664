"""One run of the hook: from its event to the lines of its reply, which `interlock_hook` describes."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass

import interlock_link
from interlock.agents.agent import Agent
from interlock.agents.disk_work import ReportUndos, encode
from interlock.agents.events import Event, EventKind, Reply
from interlock.agents.probe import PROBE_FIELD
from interlock.app.credentials import Principal
from interlock.app.deliveries import Delivery
from interlock.app.guard import Authorization, AuthorizationRequest
from interlock.app.service import Interlock
from interlock.model import fields
from interlock.model.errors import InterlockError
from interlock.model.evaluation import Verdict
from interlock.web.hooks.hook_disk import HookDisk, HookNeededError

Send = Callable[[list[str]], Awaitable[None]]

_WAITING = "Interlock is holding this call for you. Answer with `interlock inbox` or `interlock review`."
_STILL_OPEN = (
    "{reason}\nNo answer has come yet, so it was not run. Ask the user to answer prompt {id} with"
    " `interlock inbox` or `interlock review`, then make exactly the same call again."
)
_SESSION = "If an Interlock tool asks for a session_id, it is {}"
_NOTE_NAME_LENGTH = 32


@dataclass(frozen=True, slots=True, kw_only=True)
class HookRun:
    """What the hook says of itself."""

    id: str
    owner: str
    """The name of the agent in whose settings its entry is."""
    entry: str
    seconds_left: float
    """How much longer it may wait for a human."""
    disk: HookDisk | None
    send: Send
    """Sends lines ahead of the last ones."""


@dataclass(frozen=True, slots=True)
class Exchange:
    service: Interlock
    principal: Principal
    run: HookRun
    sender: Agent
    event: Event

    async def reply(self) -> list[str]:
        try:
            if self.run.disk:
                await self._log_undos(self.run.disk)
            return await self._reply()
        except HookNeededError as needed:
            return [f"disk {encode(needed.task)}"]

    @property
    def _shares_whole_disk(self) -> bool:
        return bool(self.service.disks.home)

    async def _log_undos(self, disk: HookDisk) -> None:
        """Undos come with any report on the disk, and are asked for when a session starts."""
        if self.event.kind is EventKind.START and not (disk.has_reported or self._shares_whole_disk):
            raise HookNeededError(ReportUndos(logged=[]))
        logged = []
        for undo in disk.undos:
            with suppress(InterlockError):  # It is reported again later.
                await self.service.snapshots.record_undo(self.principal, undo.report())
                logged.append(undo.id)
        if logged:
            raise HookNeededError(ReportUndos(logged))

    async def _reply(self) -> list[str]:
        kind = self.event.kind
        if kind is EventKind.CALL:
            return await self._guard()
        if kind in (EventKind.START, EventKind.PROMPT):
            return await self._give_context()
        ended = [self._link(interlock_link.ENDED)] if kind is EventKind.END else []
        return [*ended, *self._lines(self.sender.no_opinion(self.event))]

    async def _give_context(self) -> list[str]:
        event, sender = self.event, self.sender
        texts = [(await self.service.sessions.get(self.principal, event.session_id)).context_tail]
        if event.kind is EventKind.START:
            texts.append(_SESSION.format(event.session_id))
        text = "\n".join(filter(None, texts))
        change = interlock_link.ONLY if sender.replaces_session(event) else interlock_link.SEEN
        reply = sender.context(event, text) if text else sender.no_opinion(event)
        return [self._link(change), *self._lines(reply)]

    async def _guard(self) -> list[str]:
        guard, asked, passing = self.service.guard, self._asked(), self.sender.no_opinion(self.event)
        if self.event.payload.get(PROBE_FIELD) is True:
            is_allowed = (await guard.evaluate(self.principal, asked)).verdict is Verdict.ALLOW
            return self._lines(passing if is_allowed else self.sender.deny("It is gated."))
        if guard.passes_at_once(self.principal, asked):
            return [self._link(interlock_link.ROUTINE), *self._lines(passing)]
        decision = await self._authorize(asked)
        change = interlock_link.ROUTINE if decision.allowed else interlock_link.SEEN
        return [self._link(change), *self._lines(self._reply_to(decision))]

    def _asked(self) -> AuthorizationRequest:
        event, request, run = self.event, self.event.request, self.run
        assert request
        if request.cwd_is_assumed and self._shares_whole_disk:
            request = self.sender.with_real_folder(request, event)
        # Parallel calls can share a millisecond. An entry with a name is one of a kind, and so never needs
        # the timestamp to know a repeat.
        timestamp = "" if run.entry else str(event.payload.get("timestamp") or "")
        return AuthorizationRequest(
            session_id=event.session_id,
            request=request,
            call_id=event.call_id,
            wait_for_reviewer=True,
            delivery=Delivery(f"{run.owner} {run.entry}", event.call_id or timestamp or run.id),
            fallback_disk=run.disk,
        )

    async def _authorize(self, asked: AuthorizationRequest) -> Authorization:
        """The decision or, if the run's time is up first, the prompt that is still pending.

        Closing `updates`, as a hook that has gone also does, tells the guard that nobody waits any more.
        """
        run, loop = self.run, asyncio.get_running_loop()
        deadline = loop.time() + run.seconds_left
        notice = self.sender.progress(_WAITING)
        shown = [f"show {json.dumps(notice)}"] if notice else []
        async with aclosing(self.service.guard.authorize(self.principal, asked)) as updates:
            latest = await anext(updates)
            try:
                async with asyncio.timeout_at(deadline):
                    while latest.is_pending:
                        if run.disk:
                            run.disk.forget()
                        await run.send([f"wait {max(deadline - loop.time(), 0):.3f}", *shown])
                        latest, shown = await anext(updates), []
            except TimeoutError:
                pass
        return latest

    def _reply_to(self, decision: Authorization) -> Reply:
        prompt, sender = decision.prompt, self.sender
        if decision.allowed:
            return sender.approved(self.event, decision.reason if prompt and prompt.comment else "")
        if prompt and decision.is_pending:
            return sender.deny(_STILL_OPEN.format(reason=decision.reason, id=prompt.id))
        if prompt is None and decision.evaluation.verdict is not Verdict.DENY:
            return sender.deny(f"{decision.reason}\n{_SESSION.format(self.event.session_id)}")
        return sender.deny(decision.reason)

    def _link(self, change: bytes) -> str:
        event = self.event
        session_id = fields.session_id(event.session_id)
        places = {"cwd": event.cwd, "project": event.project, "home": event.home}
        note = json.dumps({"session_id": session_id, "agent": self.sender.name, **places})
        return f"link {change.decode()} {fields.digest(session_id)[:_NOTE_NAME_LENGTH]} {note}"

    def _lines(self, reply: Reply) -> list[str]:
        lines = [] if reply.output is None else [f"out {json.dumps(reply.output)}"]
        if reply.error:
            lines += [f"err {line}" for line in reply.error.split("\n")]
        return [*lines, f"exit {self.run.id} {reply.status}"]
