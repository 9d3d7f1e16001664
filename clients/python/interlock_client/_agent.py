"""The agent's clients. Each method's parameters and description are in `_calls`."""

import inspect
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from interlock_client import _calls
from interlock_client._async import AsyncTransport
from interlock_client._calls import Call, Result
from interlock_client._settings import Settings
from interlock_client._sync import Transport
from interlock_client.v1.policy_pb2_grpc import PolicyServiceStub

Params = ParamSpec("Params")
Method = TypeVar("Method", bound=Callable[..., object])


def _described_by(build: Callable[..., object], method: Method) -> Method:
    """Give a method the name, text and parameters that `help` and `create_autospec` should see."""
    this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(method)["__signature__"] = inspect.Signature([this, *inspect.signature(build).parameters.values()])
    wraps(build)(method)
    return method


def _blocking(build: Callable[Params, Call[Result]]) -> Callable[Concatenate[Transport, Params], Result]:
    def method(self: Transport, /, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        return self._run(build(*args, **kwargs))

    return _described_by(build, method)


def _awaitable(
    build: Callable[Params, Call[Result]],
) -> Callable[Concatenate[AsyncTransport, Params], Coroutine[Any, Any, Result]]:
    async def method(self: AsyncTransport, /, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        return await self._run(build(*args, **kwargs))

    return _described_by(build, method)


class Client(Transport):
    """What an agent asks before it acts. A call returns its result or raises `InterlockError`."""

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        super().__init__(settings, settings.agent_token, PolicyServiceStub)

    classify = _blocking(_calls.classify)
    classify_many = _blocking(_calls.classify_many)
    authorize = _blocking(_calls.authorize)
    request_approval = _blocking(_calls.request_approval)
    await_user_ack = _blocking(_calls.await_user_ack)
    cancel_prompt = _blocking(_calls.cancel_prompt)
    record_departure = _blocking(_calls.record_departure)
    use_departure = _blocking(_calls.use_departure)
    get_session = _blocking(_calls.get_session)
    update_session = _blocking(_calls.update_session)
    list_gates = _blocking(_calls.list_gates)
    resolve_resume_mode = _blocking(_calls.resolve_resume_mode)
    build_run_args = _blocking(_calls.build_run_args)
    resolve_interaction = _blocking(_calls.resolve_interaction)


class AsyncClient(AsyncTransport):
    """`Client` for asyncio. A cancelled wait leaves its prompt pending: the same id re-attaches."""

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        super().__init__(settings, settings.agent_token, PolicyServiceStub)

    classify = _awaitable(_calls.classify)
    classify_many = _awaitable(_calls.classify_many)
    authorize = _awaitable(_calls.authorize)
    request_approval = _awaitable(_calls.request_approval)
    await_user_ack = _awaitable(_calls.await_user_ack)
    cancel_prompt = _awaitable(_calls.cancel_prompt)
    record_departure = _awaitable(_calls.record_departure)
    use_departure = _awaitable(_calls.use_departure)
    get_session = _awaitable(_calls.get_session)
    update_session = _awaitable(_calls.update_session)
    list_gates = _awaitable(_calls.list_gates)
    resolve_resume_mode = _awaitable(_calls.resolve_resume_mode)
    build_run_args = _awaitable(_calls.build_run_args)
    resolve_interaction = _awaitable(_calls.resolve_interaction)
