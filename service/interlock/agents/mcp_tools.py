"""The model's tools, as an MCP server. They only ask and record: the hook is what enforces."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Annotated, Literal
from uuid import uuid4

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

import interlock_link
from interlock.model.paths import resolve
from interlock_client import AckOption, AsyncClient, Circumstances, InterlockError, Settings
from interlock_client.v1 import gates_pb2, prompts_pb2, sessions_pb2

_INSTRUCTIONS = """\
Interlock checks each command and tool call before it runs. A hard gate holds the call until the user \
approves it. A soft gate refuses it until you record a departure. `status` lists the gates."""
_AGAIN = "The user has not answered yet. Call keep_waiting with this id. Do not go on as if they had."

SessionId = Annotated[str, Field(description="Leave this out, unless an error asks for it.")]
Result = dict[str, str | None]


class Option(BaseModel):
    id: str
    label: str
    kind: Literal["primary", "secondary", "cancel"] = "secondary"


class _Session(msgspec.Struct, frozen=True):
    """What the hook has noted of a session."""

    session_id: str
    cwd: str
    project: str = ""
    home: str = ""
    agent: str = ""


@dataclass
class _Wait:
    """A question whose outcome the model has not been given yet."""

    attach: Callable[["_Wait"], Awaitable[Result]]
    request_id: str = field(default_factory=lambda: str(uuid4()))
    prompt_id: str = ""

    def on_pending(self, prompt_id: str) -> None:
        self.prompt_id = prompt_id


class Tools:
    """Each public method is a tool, and its docstring is what the model reads."""

    def __init__(self, client: AsyncClient, session_id: str, wait_seconds: float) -> None:
        self._client = client
        self._fixed_session = session_id
        self._wait_seconds = wait_seconds
        self._waits: dict[str, _Wait] = {}

    async def record_departure(
        self,
        gate: Annotated[str, Field(description="A soft gate, such as tests.weaken.")],
        chosen: Annotated[str, Field(description="What you will do instead of the default.")],
        why: str,
        cost_if_wrong: str,
        scope: Literal["once", "slice", "session"] = "once",
        revisit_when: str = "",
        session_id: SessionId = "",
    ) -> str:
        """Record why you are acting against a soft default, before you do it. It needs no approval."""
        session = self._session(session_id)
        with _reported():
            recorded = await self._client.record_departure(
                session.session_id,
                gate,
                chosen=chosen,
                why=why,
                cost_if_wrong=cost_if_wrong,
                scope=sessions_pb2.Scope.Value(f"SCOPE_{scope.upper()}"),
                revisit_when=revisit_when,
                project=session.project,
                agent=session.agent,
            )
        return recorded.markdown

    async def request_approval(
        self,
        command: Annotated[str, Field(description="Exactly as you will run it.")],
        why: Annotated[str, Field(description="For the user: why it is needed, and what could be lost.")],
        gate: Annotated[str, Field(description="A hard gate. By default, the one the command raises.")] = "",
        cwd: Annotated[str, Field(description="Where it will run. By default, the session's folder.")] = "",
        session_id: SessionId = "",
    ) -> Result:
        """Ask the user to approve one use of one shell command. If the state is `approved`, run it."""
        session = self._session(session_id)
        # The hook will name the same places, so that it finds this approval.
        places = Circumstances(
            cwd=resolve(session.cwd, cwd) if cwd else session.cwd,
            project=session.project,
            home=session.home,
            agent=session.agent,
        )
        gate = gate or await self._gate_of(command, places)

        async def attach(wait: _Wait) -> Result:
            reply = await self._client.request_approval(
                session.session_id,
                command,
                gate=gate,
                why=why,
                request_id=wait.request_id,
                wait_for_reviewer=True,
                on_pending=wait.on_pending,
                **places,
            )
            state = prompts_pb2.PromptState.Name(reply.state).removeprefix("PROMPT_STATE_").lower()
            if state == "approved" and not reply.usable:
                state = "no_longer_approved"
            return {"state": state, "id": reply.prompt_id, "message": reply.reason}

        return await self._follow(repr((session.session_id, command, gate, why, places)), attach)

    async def wait_for_user_ack(
        self,
        prompt: str,
        options: Annotated[list[Option], Field(description="One to four.")],
        session_id: SessionId = "",
    ) -> Result:
        """Wait for the user to choose an option, as when they must first do something by hand."""
        session = self._session(session_id)
        offered = [
            AckOption(
                id=o.id, label=o.label, kind=prompts_pb2.OptionKind.Value(f"OPTION_KIND_{o.kind.upper()}")
            )
            for o in options
        ]

        async def attach(wait: _Wait) -> Result:
            ack = await self._client.await_user_ack(
                session.session_id,
                prompt,
                offered,
                request_id=wait.request_id,
                on_pending=wait.on_pending,
                project=session.project,
                agent=session.agent,
            )
            state = "answered"
            if ack.choice is None or ack.timed_out:
                state = "timed_out" if ack.timed_out else "cancelled"
            return {"state": state, "id": ack.prompt_id, "choice": ack.choice, "comment": ack.comment}

        return await self._follow(repr((session.session_id, prompt, options)), attach)

    async def keep_waiting(self, id: str) -> Result:
        """Go on waiting after a tool has returned the state `pending` with this id."""
        for question, wait in self._waits.items():
            if id and wait.prompt_id == id:
                return await self._follow(question, wait.attach)
        raise ToolError("no wait is open under this id; its outcome may have been returned already")

    async def status(self, session_id: SessionId = "") -> str:
        """Show this session's departures and approvals, and the policy's gates."""
        with _reported():
            session = await self._client.get_session(self._session(session_id).session_id)
            gates = (await self._client.list_gates()).gates
        lines = [f"session: {session.session_id}", session.status]
        for title, tier in (("Hard", gates_pb2.TIER_HARD), ("Soft", gates_pb2.TIER_SOFT)):
            lines += [f"\n{title} gates:", *(f"- {g.id}: {g.default}" for g in gates if g.tier == tier)]
        return "\n".join(lines)

    def _session(self, named: str) -> _Session:
        """The session to act on. It is never a guess between two."""
        notes = (msgspec.json.decode(note, type=_Session) for note in interlock_link.sessions())
        linked = {note.session_id: note for note in notes}
        known = [self._fixed_session] if self._fixed_session else list(linked)
        if named and len(known) == 1 and named != known[0]:
            raise ToolError("that is not this agent's session; leave session_id out")
        if named and known and named not in known:
            raise ToolError("that is not one of this agent's sessions; use the id that Interlock gave you")
        if not named and len(known) != 1:
            cause = "has several sessions open" if known else "has not been seen by Interlock's hook"
            raise ToolError(
                f"this agent {cause}, so pass session_id. Interlock gave it to you at the start of the"
                " session, and gives it whenever a command needs a departure"
            )
        session = named or known[0]
        return linked.get(session) or _Session(session, os.getcwd())

    async def _gate_of(self, command: str, places: Circumstances) -> str:
        with _reported():
            findings = (await self._client.classify(command, **places)).findings
        if any(finding.tier == gates_pb2.TIER_DENY for finding in findings):
            raise ToolError("the policy denies this command, so no approval can cover it")
        for finding in findings:
            if finding.tier == gates_pb2.TIER_HARD:
                return finding.gate
        raise ToolError("no hard gate is seen in this command; run it, and the hook will ask if it must")

    async def _follow(self, question: str, attach: Callable[[_Wait], Awaitable[Result]]) -> Result:
        """The same question, asked again while it is open, goes on waiting for the same prompt."""
        wait = self._waits.setdefault(question, _Wait(attach))
        try:
            with _reported():
                result = await asyncio.wait_for(wait.attach(wait), self._wait_seconds)
        except TimeoutError:
            if not wait.prompt_id:
                raise ToolError("Interlock has not answered yet; call this tool again") from None
            return {"state": "pending", "id": wait.prompt_id, "message": _AGAIN}
        self._waits.pop(question, None)
        return result


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except InterlockError as error:
        raise ToolError(str(error)) from None


async def serve(address: str, session_id: str, wait_seconds: float) -> None:
    server = MCPServer(
        "interlock", instructions=_INSTRUCTIONS, version=version("interlock"), log_level="WARNING"
    )
    async with AsyncClient(Settings(address=address)) as client:
        tools = Tools(client, session_id, wait_seconds)
        harmless = ToolAnnotations(destructive_hint=False, open_world_hint=False)
        reading = ToolAnnotations(read_only_hint=True, open_world_hint=False)
        # With structured output as well, some agents show the model each result twice.
        for tool in (tools.record_departure, tools.request_approval, tools.wait_for_user_ack):
            server.add_tool(tool, annotations=harmless, structured_output=False)
        for reader in (tools.keep_waiting, tools.status):
            server.add_tool(reader, annotations=reading, structured_output=False)
        await server.run_stdio_async()
