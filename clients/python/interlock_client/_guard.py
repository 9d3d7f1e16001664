"""One line that guards a function, and the settings that the framework adapters share."""

import inspect
import os
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast
from uuid import uuid4

from interlock_client._agent import AsyncClient, Client
from interlock_client._errors import RefusedError
from interlock_client._inputs import ToolInput
from interlock_client._rpcs import OnPending
from interlock_client._settings import Settings
from interlock_client._truth import Unawaited
from interlock_client.v1.policy_pb2 import AuthorizeToolResponse

Function = TypeVar("Function", bound=Callable[..., object])

_RUN_ID = uuid4().hex[:12]


@dataclass(frozen=True, kw_only=True)
class Guard:
    """Asks Interlock before each call of a tool. Use an instance as a decorator, or give it to an adapter."""

    session_id: str | Callable[[], str] = ""
    """A function is called for each call. If empty, it is the framework's thread, or one for this process."""
    agent: str = ""
    project: str = ""
    cwd: str = ""
    """If empty, it is the current folder at the time of the call."""
    wait_for_reviewer: bool = False
    """Whether to wait even when no reviewer can be reached. Otherwise such a call is refused at once."""
    timeout: float | None = None
    on_pending: OnPending | None = None
    settings: Settings | None = None

    def __call__(self, function: Function) -> Function:
        """Guard a function, as the tool of its name. A call that may not run raises `RefusedError`."""
        if not inspect.isroutine(function):
            kind = type(function).__name__
            raise TypeError(
                f"only a function can be guarded, not a {kind}; put this decorator below the others"
            )
        if inspect.iscoroutinefunction(function):
            wrapper = self._around_coroutine(function)
        elif inspect.isasyncgenfunction(function):
            wrapper = self._around_async_generator(function)
        else:
            wrapper = self._around_function(function)
        return cast(Function, wraps(function)(wrapper))

    def authorize(self, tool: str, input: ToolInput, *, tool_call_id: str = "") -> AuthorizeToolResponse:
        """The decision on one call. It is true only if the call may run."""
        with Client(self.settings) as client:
            return client.authorize_tool(tool=tool, input=input, tool_call_id=tool_call_id, **self._options())

    def authorize_async(
        self, tool: str, input: ToolInput, *, tool_call_id: str = ""
    ) -> Unawaited[AuthorizeToolResponse]:
        """The same, to be awaited."""
        return Unawaited(self._authorize_async(tool, input, tool_call_id))

    async def _authorize_async(self, tool: str, input: ToolInput, tool_call_id: str) -> AuthorizeToolResponse:
        async with AsyncClient(self.settings) as client:
            return await client.authorize_tool(
                tool=tool, input=input, tool_call_id=tool_call_id, **self._options()
            )

    def _options(self) -> dict[str, Any]:
        session_id = self.session_id() if callable(self.session_id) else self.session_id
        return {
            "session_id": session_id or f"python-{_RUN_ID}-{os.getpid()}",
            "agent": self.agent,
            "project": self.project,
            "cwd": self.cwd or os.getcwd(),
            "wait_for_reviewer": self.wait_for_reviewer,
            "timeout": self.timeout,
            "on_pending": self.on_pending,
        }

    def _around_function(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            _require(self.authorize(function.__name__, _arguments(function, args, kwargs)))
            return function(*args, **kwargs)

        return wrapper

    def _around_coroutine(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def wrapper(*args: Any, **kwargs: Any) -> Any:
            _require(await self.authorize_async(function.__name__, _arguments(function, args, kwargs)))
            return await function(*args, **kwargs)

        return wrapper

    def _around_async_generator(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def wrapper(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
            _require(await self.authorize_async(function.__name__, _arguments(function, args, kwargs)))
            async with aclosing(function(*args, **kwargs)) as items:
                async for item in items:
                    yield item

        return wrapper


guarded = Guard()
"""The decorator with the default settings."""


def _require(decision: AuthorizeToolResponse) -> None:
    if not decision:
        raise RefusedError(decision)


def _arguments(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """By name, with the defaults filled in, so that a rule sees the same however the function is called."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    named: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    for place, (name, value) in enumerate(bound.arguments.items()):
        if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            extra = value
        elif not (place == 0 and name in ("self", "cls")):
            named[name] = value
    return extra | named
