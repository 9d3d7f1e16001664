"""Each of an agent's RPCs as a value, which the sync and async clients both carry out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack, cast
from uuid import uuid4

from google.protobuf.message import Message

from interlock_client._inputs import ToolInput, as_struct
from interlock_client._truth import GO_ON, Classifications, EndedState
from interlock_client.v1 import hosts_pb2 as hosts
from interlock_client.v1 import policy_pb2 as policy
from interlock_client.v1 import prompts_pb2 as prompts
from interlock_client.v1 import sessions_pb2 as sessions
from interlock_client.v1.gates_pb2 import Dialect

Result = TypeVar("Result")
OnPending = Callable[[str], object]


class Circumstances(TypedDict, total=False):
    """Where a command or tool call would run, and who asks."""

    cwd: str
    project: str
    """The project's root. If empty, it is `cwd`."""
    home: str
    dialect: Dialect.ValueType
    agent: str
    """The product that asks, for display."""
    description: str
    """The agent's stated purpose."""


def _whole(reply: Any) -> Any:
    return reply


@dataclass(slots=True)
class Rpc(Generic[Result]):
    """A request, named after its RPC, and how to read the reply."""

    request: Message
    read: Callable[[Any], Result] = _whole

    @property
    def name(self) -> str:
        return self.request.DESCRIPTOR.name.removesuffix("Request")


@dataclass(slots=True, kw_only=True)
class Classification(Rpc[Result]):
    """An RPC that may share a batch with others."""

    kind: Literal["command", "tool"]
    """Its field in a batch's items and results."""


@dataclass(slots=True, kw_only=True)
class Wait(Rpc[Result]):
    """An RPC whose replies stream until one is not pending."""

    timeout: float | None
    on_pending: OnPending | None


class Progress:
    """Follows the replies of one wait across its attempts."""

    def __init__(self, wait: Wait[Any]) -> None:
        self.timeout = wait.timeout
        self._on_pending = wait.on_pending
        self._announced = ""

    def is_final(self, reply: Any) -> bool:
        if reply.state != prompts.PROMPT_STATE_PENDING:
            return True
        if self._on_pending and reply.prompt_id != self._announced:
            self._announced = reply.prompt_id
            self._on_pending(reply.prompt_id)
        return False


@dataclass(frozen=True, kw_only=True)
class Ack:
    """How a question for the user ended."""

    choice: str | None
    """The chosen option's id, or None when the prompt timed out or was cancelled."""
    timed_out: bool
    comment: str
    prompt_id: str

    def __bool__(self) -> bool:
        """Whether the user chose the option whose id is `done`."""
        return self.choice == GO_ON


def _ack(reply: policy.AwaitUserAckResponse) -> Ack:
    return Ack(
        choice=reply.choice if reply.state == prompts.PROMPT_STATE_ANSWERED else None,
        timed_out=reply.state == prompts.PROMPT_STATE_TIMED_OUT,
        comment=reply.comment,
        prompt_id=reply.prompt_id,
    )


def _duration(seconds: float | None) -> Any:
    return None if seconds is None else timedelta(seconds=seconds)


def _text(name: str, value: str) -> str:
    """Protobuf takes None for an empty string, and an empty command would be allowed."""
    if value is None:
        raise TypeError(f"`{name}` is None; pass a string")
    return value


def classify(command: str, **where: Unpack[Circumstances]) -> Rpc[policy.ClassifyCommandResponse]:
    """Say what a command needs before it may run. The result is true only if it needs nothing."""
    request = policy.ClassifyCommandRequest(command=_text("command", command), **where)
    return Classification(request, kind="command")


def classify_tool(
    tool: str, input: ToolInput, **where: Unpack[Circumstances]
) -> Rpc[policy.ClassifyToolResponse]:
    """Say what a tool call needs before it may run. The result is true only if it needs nothing."""
    request = policy.ClassifyToolRequest(tool=_text("tool", tool), input=as_struct(input), **where)
    return Classification(request, kind="tool")


def classify_many(
    commands: Iterable[str], **where: Unpack[Circumstances]
) -> Rpc[list[policy.ClassifyCommandResponse]]:
    """Classify many commands in one call, in order. The list is true only if none needs anything."""
    if isinstance(commands, str):
        raise TypeError("`commands` is one string, whose every character would be classified; pass a list")
    requests = [policy.ClassifyCommandRequest(command=_text("command", each), **where) for each in commands]
    return Rpc(
        policy.ClassifyCommandsRequest(requests=requests), lambda reply: Classifications(reply.responses)
    )


def authorize(
    session_id: str,
    command: str,
    *,
    tool_call_id: str = "",
    wait_for_reviewer: bool = False,
    timeout: float | None = None,
    on_pending: OnPending | None = None,
    **where: Unpack[Circumstances],
) -> Rpc[policy.AuthorizeCommandResponse]:
    """Guard a command, waiting for a human if it needs one. The result is true only if it may run.

    `timeout` is in seconds. `on_pending` gets the prompt's id once a human has been asked.
    """
    request = policy.AuthorizeCommandRequest(
        session_id=session_id,
        tool_call_id=tool_call_id or str(uuid4()),
        command=_text("command", command),
        wait_for_reviewer=wait_for_reviewer,
        timeout=_duration(timeout),
        **where,
    )
    return Wait(request, timeout=timeout, on_pending=on_pending)


def authorize_tool(
    session_id: str,
    tool: str,
    input: ToolInput,
    *,
    tool_call_id: str = "",
    wait_for_reviewer: bool = False,
    timeout: float | None = None,
    on_pending: OnPending | None = None,
    **where: Unpack[Circumstances],
) -> Rpc[policy.AuthorizeToolResponse]:
    """Guard a tool call, as `authorize` guards a command. The result is true only if it may run."""
    request = policy.AuthorizeToolRequest(
        session_id=session_id,
        tool_call_id=tool_call_id or str(uuid4()),
        tool=_text("tool", tool),
        input=as_struct(input),
        wait_for_reviewer=wait_for_reviewer,
        timeout=_duration(timeout),
        **where,
    )
    return Wait(request, timeout=timeout, on_pending=on_pending)


def request_approval(
    session_id: str,
    command: str = "",
    *,
    gate: str,
    why: str,
    tool: str = "",
    input: ToolInput | None = None,
    request_id: str = "",
    wait_for_reviewer: bool = False,
    timeout: float | None = None,
    on_pending: OnPending | None = None,
    **where: Unpack[Circumstances],
) -> Rpc[policy.RequestApprovalResponse]:
    """Ask a human ahead of time to approve one command, or one `tool` call. Authorizing it spends that."""
    request = policy.RequestApprovalRequest(
        session_id=session_id,
        request_id=request_id or str(uuid4()),
        gate=gate,
        command=command,
        tool=tool,
        input=None if input is None else as_struct(input),
        why=why,
        wait_for_reviewer=wait_for_reviewer,
        timeout=_duration(timeout),
        **where,
    )
    return Wait(request, timeout=timeout, on_pending=on_pending)


def await_user_ack(
    session_id: str,
    prompt: str,
    options: Iterable[prompts.AckOption],
    *,
    request_id: str = "",
    timeout: float | None = None,
    on_pending: OnPending | None = None,
    project: str = "",
    agent: str = "",
) -> Rpc[Ack]:
    """Wait for the user to choose one of up to four options."""
    request = policy.AwaitUserAckRequest(
        session_id=session_id,
        request_id=request_id or str(uuid4()),
        prompt=prompt,
        options=options,
        project=project,
        agent=agent,
        timeout=_duration(timeout),
    )
    return Wait(request, _ack, timeout=timeout, on_pending=on_pending)


def cancel_prompt(prompt_id: str, *, session_id: str = "") -> Rpc[prompts.PromptState.ValueType]:
    """Withdraw a pending prompt, and return the state in which it ended."""
    request = policy.CancelPromptRequest(session_id=session_id, prompt_id=prompt_id)
    return Rpc(request, lambda reply: cast(prompts.PromptState.ValueType, EndedState(reply.state)))


def record_departure(
    session_id: str,
    gate: str,
    *,
    chosen: str,
    why: str,
    cost_if_wrong: str,
    scope: sessions.Scope.ValueType,
    revisit_when: str = "",
    tool_call_id: str = "",
    request_id: str = "",
    project: str = "",
    agent: str = "",
) -> Rpc[policy.RecordDepartureResponse]:
    """Record a choice to act against a soft default."""
    request = policy.RecordDepartureRequest(
        session_id=session_id,
        request_id=request_id or str(uuid4()),
        gate=gate,
        chosen=chosen,
        why=why,
        cost_if_wrong=cost_if_wrong,
        scope=scope,
        revisit_when=revisit_when,
        tool_call_id=tool_call_id,
        project=project,
        agent=agent,
    )
    return Rpc(request)


def use_departure(session_id: str, gate: str, *, tool_call_id: str = "") -> Rpc[sessions.Departure | None]:
    """Use the departure that covers a soft gate, or return None if none does."""
    call_id = tool_call_id or str(uuid4())
    request = policy.UseDepartureRequest(session_id=session_id, gate=gate, tool_call_id=call_id)
    return Rpc(request, lambda reply: reply.departure if reply.HasField("departure") else None)


def get_session(session_id: str) -> Rpc[sessions.Session]:
    """Read a session. One that was never written reads as idle."""
    return Rpc(policy.GetSessionRequest(session_id=session_id), attrgetter("session"))


def update_session(
    session_id: str,
    *,
    phase: sessions.Phase.ValueType = sessions.PHASE_UNSPECIFIED,
    sizing: sessions.Sizing.ValueType = sessions.SIZING_UNSPECIFIED,
    active_slice: str | None = None,
    jev_status: sessions.JevStatus.ValueType = sessions.JEV_STATUS_UNSPECIFIED,
    last_push_at: datetime | None = None,
    project: str = "",
    agent: str = "",
) -> Rpc[sessions.Session]:
    """Change the fields that are given. An empty `active_slice` ends the slice."""
    request = policy.UpdateSessionRequest(
        session_id=session_id,
        phase=phase,
        sizing=sizing,
        active_slice=active_slice,
        jev_status=jev_status,
        project=project,
        agent=agent,
    )
    if last_push_at:
        request.last_push_at.FromDatetime(last_push_at.astimezone())
    return Rpc(request, attrgetter("session"))


def list_gates() -> Rpc[policy.ListGatesResponse]:
    """List the gates of the current policy."""
    return Rpc(policy.ListGatesRequest())


def resolve_resume_mode(
    sender: hosts.Sender, *, mode: hosts.ResumeMode.ValueType = hosts.RESUME_MODE_UNSPECIFIED, cwd: str = ""
) -> Rpc[hosts.ResolveResumeModeResponse]:
    """Choose between a sync and an async resume."""
    return Rpc(hosts.ResolveResumeModeRequest(sender=sender, mode=mode, cwd=cwd))


def build_run_args(
    spec: hosts.RunSpec, overrides: Mapping[str, hosts.ModelSpec] | None = None
) -> Rpc[hosts.BuildRunArgsResponse]:
    """Build the arguments that run one step in Pi."""
    return Rpc(hosts.BuildRunArgsRequest(spec=spec, overrides=overrides))


def resolve_interaction(facts: hosts.ResolveInteractionRequest) -> Rpc[hosts.ResolveInteractionResponse]:
    """Choose between a native dialog and a browser page."""
    return Rpc(facts)
