"""The agent's clients. Each method's parameters and description are in `_rpcs`."""

import asyncio.coroutines
import inspect
import sys
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from interlock_client import _rpcs
from interlock_client._async import AsyncTransport
from interlock_client._rpcs import Result, Rpc
from interlock_client._settings import Settings
from interlock_client._sync import Transport
from interlock_client._truth import Unawaited
from interlock_client.v1.policy_pb2_grpc import PolicyServiceStub

Params = ParamSpec("Params")
Method = TypeVar("Method", bound=Callable[..., object])


def _described_by(build: Callable[..., object], method: Method) -> Method:
    """Give a method the name, text and parameters that `help` and `create_autospec` should see."""
    this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(method)["__signature__"] = inspect.Signature([this, *inspect.signature(build).parameters.values()])
    wraps(build)(method)
    return method


def _blocking(build: Callable[Params, Rpc[Result]]) -> Callable[Concatenate[Transport, Params], Result]:
    def method(self: Transport, /, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        return self._run(build(*args, **kwargs))

    return _described_by(build, method)


def _awaitable(
    build: Callable[Params, Rpc[Result]],
) -> Callable[Concatenate[AsyncTransport, Params], Coroutine[Any, Any, Result]]:
    def method(self: AsyncTransport, /, *args: Params.args, **kwargs: Params.kwargs) -> Unawaited[Result]:
        return Unawaited(self._run(build(*args, **kwargs)))

    _mark_as_async(method)
    return _described_by(build, method)


def _mark_as_async(method: Callable[..., Any]) -> None:
    """So that `create_autospec` and frameworks know to await what it returns."""
    if sys.version_info >= (3, 12):
        inspect.markcoroutinefunction(method)
    else:
        vars(method)["_is_coroutine"] = vars(asyncio.coroutines)["_is_coroutine"]


class Client(Transport):
    """What an agent asks before it acts. A call returns its result or raises `InterlockError`."""

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        super().__init__(settings, settings.agent_token, PolicyServiceStub)

    classify = _blocking(_rpcs.classify)
    classify_many = _blocking(_rpcs.classify_many)
    classify_tool = _blocking(_rpcs.classify_tool)
    authorize = _blocking(_rpcs.authorize)
    authorize_tool = _blocking(_rpcs.authorize_tool)
    request_approval = _blocking(_rpcs.request_approval)
    await_user_ack = _blocking(_rpcs.await_user_ack)
    cancel_prompt = _blocking(_rpcs.cancel_prompt)
    record_departure = _blocking(_rpcs.record_departure)
    use_departure = _blocking(_rpcs.use_departure)
    get_session = _blocking(_rpcs.get_session)
    update_session = _blocking(_rpcs.update_session)
    list_gates = _blocking(_rpcs.list_gates)
    resolve_resume_mode = _blocking(_rpcs.resolve_resume_mode)
    build_run_args = _blocking(_rpcs.build_run_args)
    resolve_interaction = _blocking(_rpcs.resolve_interaction)


class AsyncClient(AsyncTransport):
    """`Client` for asyncio. A cancelled wait leaves its prompt pending: the same id re-attaches."""

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        super().__init__(settings, settings.agent_token, PolicyServiceStub)

    classify = _awaitable(_rpcs.classify)
    classify_many = _awaitable(_rpcs.classify_many)
    classify_tool = _awaitable(_rpcs.classify_tool)
    authorize = _awaitable(_rpcs.authorize)
    authorize_tool = _awaitable(_rpcs.authorize_tool)
    request_approval = _awaitable(_rpcs.request_approval)
    await_user_ack = _awaitable(_rpcs.await_user_ack)
    cancel_prompt = _awaitable(_rpcs.cancel_prompt)
    record_departure = _awaitable(_rpcs.record_departure)
    use_departure = _awaitable(_rpcs.use_departure)
    get_session = _awaitable(_rpcs.get_session)
    update_session = _awaitable(_rpcs.update_session)
    list_gates = _awaitable(_rpcs.list_gates)
    resolve_resume_mode = _awaitable(_rpcs.resolve_resume_mode)
    build_run_args = _awaitable(_rpcs.build_run_args)
    resolve_interaction = _awaitable(_rpcs.resolve_interaction)
