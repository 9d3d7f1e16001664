"""Makes a result true only when it says yes, so that `if client.authorize(...)` is safe.

Python takes any object for true unless its class says otherwise. The generated classes are told here, which
also covers the messages that a program reads from a stream of the generated stub.
"""

from collections.abc import Callable, Coroutine, Generator
from typing import Any, NoReturn, TypeVar

from interlock_client.v1 import hosts_pb2 as hosts
from interlock_client.v1 import policy_pb2 as policy
from interlock_client.v1 import prompts_pb2 as prompts
from interlock_client.v1.gates_pb2 import VERDICT_ALLOW

Result = TypeVar("Result")
GO_ON = "done"
"""The id of the option by which a user says yes to a question."""


class Classifications(list[policy.ClassifyCommandResponse]):
    """A list that is true only if it holds some commands, and all of them may run."""

    def __bool__(self) -> bool:
        return len(self) > 0 and all(self)


class EndedState(int):
    """A `PromptState` that is true only if the prompt has been withdrawn."""

    def __bool__(self) -> bool:
        return int(self) == prompts.PROMPT_STATE_CANCELLED


class Unawaited(Coroutine[Any, Any, Result]):
    """A coroutine that refuses to be taken for its result. A plain one would always be true."""

    __slots__ = ("_coroutine",)

    def __init__(self, coroutine: Coroutine[Any, Any, Result]) -> None:
        self._coroutine = coroutine

    def __bool__(self) -> NoReturn:
        self.close()
        raise TypeError("Interlock has not been asked yet: put `await` before this call")

    def __await__(self) -> Generator[Any, None, Result]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *exception: Any) -> Any:
        return self._coroutine.throw(*exception)

    def close(self) -> None:
        self._coroutine.close()


def _needs_nothing(reply: policy.ClassifyCommandResponse | policy.ClassifyToolResponse) -> bool:
    return reply.verdict == VERDICT_ALLOW


def _is_allowed(reply: policy.AuthorizeCommandResponse | policy.AuthorizeToolResponse) -> bool:
    return reply.allowed and reply.state != prompts.PROMPT_STATE_PENDING


_SAYS_YES: dict[Any, Callable[[Any], bool]] = {
    policy.ClassifyCommandResponse: _needs_nothing,
    policy.ClassifyToolResponse: _needs_nothing,
    policy.ClassifyCommandsResponse: lambda reply: bool(Classifications(reply.responses)),
    policy.BatchResult: lambda result: bool(result.command or result.tool),
    policy.ClassifyBatchResponse: lambda reply: len(reply.results) > 0 and all(reply.results),
    policy.AuthorizeCommandResponse: _is_allowed,
    policy.AuthorizeToolResponse: _is_allowed,
    policy.RequestApprovalResponse: lambda reply: (
        reply.state == prompts.PROMPT_STATE_APPROVED and reply.usable
    ),
    policy.AwaitUserAckResponse: lambda reply: (
        reply.state == prompts.PROMPT_STATE_ANSWERED and reply.choice == GO_ON
    ),
    policy.UseDepartureResponse: lambda reply: reply.HasField("departure"),
    policy.CancelPromptResponse: lambda reply: bool(EndedState(reply.state)),
    hosts.ResolveResumeModeResponse: lambda reply: reply.rejection == hosts.REJECTION_UNSPECIFIED,
}

for message_class, says_yes in _SAYS_YES.items():
    message_class.__bool__ = says_yes
