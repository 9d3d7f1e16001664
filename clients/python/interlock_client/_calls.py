"""Each of an agent's calls as a value, which the sync and async clients both carry out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, Generic, TypeVar
from uuid import uuid4

from google.protobuf.message import Message

from interlock_client.v1 import hosts_pb2 as hosts
from interlock_client.v1 import policy_pb2 as policy
from interlock_client.v1 import prompts_pb2 as prompts
from interlock_client.v1 import sessions_pb2 as sessions

Result = TypeVar("Result")
OnPending = Callable[[str], object]


@dataclass(frozen=True)
class Call(Generic[Result]):
    """A request, named after its RPC, and how to read the reply."""

    request: Message
    read: Callable[[Any], Result] = lambda reply: reply

    @property
    def rpc(self) -> str:
        return self.request.DESCRIPTOR.name.removesuffix("Request")


@dataclass(frozen=True, kw_only=True)
class Wait(Call[Result]):
    """A call whose replies stream until one is not pending."""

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


def _ack(reply: policy.AwaitUserAckResponse) -> Ack:
    return Ack(
        choice=reply.choice if reply.state == prompts.PROMPT_STATE_ANSWERED else None,
        timed_out=reply.state == prompts.PROMPT_STATE_TIMED_OUT,
        comment=reply.comment,
        prompt_id=reply.prompt_id,
    )


def _duration(seconds: float | None) -> Any:
    return None if seconds is None else timedelta(seconds=seconds)


def classify(command: str, *, cwd: str = "") -> Call[policy.ClassifyCommandResponse]:
    """Say what a command needs before it may run. No state is read or written."""
    return Call(policy.ClassifyCommandRequest(command=command, cwd=cwd))


def classify_many(commands: Iterable[str], *, cwd: str = "") -> Call[list[policy.ClassifyCommandResponse]]:
    """Classify many commands in one call, in order."""
    if isinstance(commands, str):
        raise TypeError("`commands` is one string, whose every character would be classified; pass a list")
    requests = [policy.ClassifyCommandRequest(command=command, cwd=cwd) for command in commands]
    return Call(policy.ClassifyCommandsRequest(requests=requests), lambda reply: list(reply.responses))


def authorize(
    session_id: str,
    command: str,
    *,
    cwd: str = "",
    tool_call_id: str = "",
    wait_for_reviewer: bool = False,
    timeout: float | None = None,
    on_pending: OnPending | None = None,
) -> Call[policy.AuthorizeCommandResponse]:
    """Guard a command, waiting for a human if it needs one. Run it only if the result's `allowed` is true.

    `timeout` is in seconds. `on_pending` gets the prompt's id once a human has been asked.
    """
    request = policy.AuthorizeCommandRequest(
        session_id=session_id,
        tool_call_id=tool_call_id or str(uuid4()),
        command=command,
        cwd=cwd,
        wait_for_reviewer=wait_for_reviewer,
        timeout=_duration(timeout),
    )
    return Wait(request, timeout=timeout, on_pending=on_pending)


def request_approval(
    session_id: str,
    command: str,
    *,
    gate: str,
    why: str,
    cwd: str = "",
    request_id: str = "",
    wait_for_reviewer: bool = False,
    timeout: float | None = None,
    on_pending: OnPending | None = None,
) -> Call[policy.RequestApprovalResponse]:
    """Ask a human ahead of time to approve one command. `authorize` then spends the approval."""
    request = policy.RequestApprovalRequest(
        session_id=session_id,
        request_id=request_id or str(uuid4()),
        gate=gate,
        command=command,
        cwd=cwd,
        why=why,
        wait_for_reviewer=wait_for_reviewer,
        timeout=_duration(timeout),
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
) -> Call[Ack]:
    """Wait for the user to choose one of up to four options."""
    request = policy.AwaitUserAckRequest(
        session_id=session_id,
        request_id=request_id or str(uuid4()),
        prompt=prompt,
        options=options,
        timeout=_duration(timeout),
    )
    return Wait(request, _ack, timeout=timeout, on_pending=on_pending)


def cancel_prompt(prompt_id: str, *, session_id: str = "") -> Call[prompts.PromptState.ValueType]:
    """Withdraw a pending prompt, and return the state in which it ended."""
    return Call(policy.CancelPromptRequest(session_id=session_id, prompt_id=prompt_id), attrgetter("state"))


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
) -> Call[policy.RecordDepartureResponse]:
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
    )
    return Call(request)


def use_departure(session_id: str, gate: str, *, tool_call_id: str = "") -> Call[sessions.Departure | None]:
    """Use the departure that covers a soft gate, or return None if none does."""
    call_id = tool_call_id or str(uuid4())
    request = policy.UseDepartureRequest(session_id=session_id, gate=gate, tool_call_id=call_id)
    return Call(request, lambda reply: reply.departure if reply.HasField("departure") else None)


def get_session(session_id: str) -> Call[sessions.Session]:
    """Read a session. One that was never written reads as idle."""
    return Call(policy.GetSessionRequest(session_id=session_id), attrgetter("session"))


def update_session(
    session_id: str,
    *,
    phase: sessions.Phase.ValueType = sessions.PHASE_UNSPECIFIED,
    sizing: sessions.Sizing.ValueType = sessions.SIZING_UNSPECIFIED,
    active_slice: str | None = None,
    jev_status: sessions.JevStatus.ValueType = sessions.JEV_STATUS_UNSPECIFIED,
    last_push_at: datetime | None = None,
) -> Call[sessions.Session]:
    """Change the fields that are given. An empty `active_slice` ends the slice."""
    request = policy.UpdateSessionRequest(
        session_id=session_id, phase=phase, sizing=sizing, active_slice=active_slice, jev_status=jev_status
    )
    if last_push_at:
        request.last_push_at.FromDatetime(last_push_at.astimezone())
    return Call(request, attrgetter("session"))


def list_gates() -> Call[policy.ListGatesResponse]:
    """List the gates of the current policy."""
    return Call(policy.ListGatesRequest())


def resolve_resume_mode(
    sender: hosts.Sender, *, mode: hosts.ResumeMode.ValueType = hosts.RESUME_MODE_UNSPECIFIED, cwd: str = ""
) -> Call[hosts.ResolveResumeModeResponse]:
    """Choose between a sync and an async resume."""
    return Call(hosts.ResolveResumeModeRequest(sender=sender, mode=mode, cwd=cwd))


def build_run_args(
    spec: hosts.RunSpec, overrides: Mapping[str, hosts.ModelSpec] | None = None
) -> Call[hosts.BuildRunArgsResponse]:
    """Build the arguments that run one step in Pi."""
    return Call(hosts.BuildRunArgsRequest(spec=spec, overrides=overrides))


def resolve_interaction(facts: hosts.ResolveInteractionRequest) -> Call[hosts.ResolveInteractionResponse]:
    """Choose between a native dialog and a browser page."""
    return Call(facts)
