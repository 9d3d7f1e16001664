"""Guards the tools of a LangGraph graph: `builder.add_node("tools", guarded_tool_node(tools))`."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import wait
from dataclasses import replace
from typing import Any, NoReturn

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.func import task
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.types import Command, interrupt

from interlock_client._errors import InterlockError, no_decision
from interlock_client._guard import Guard, guarded

ToolResult = ToolMessage | Command[Any]


def guarded_tool_node(
    tools: Sequence[BaseTool | Callable[..., Any]],
    guard: Guard = guarded,
    *,
    interrupts: bool = False,
    messages_key: str = "messages",
    **options: Any,
) -> Runnable[Any, Any]:
    """A `ToolNode`, made with `options`, that asks Interlock before each call.

    With `interrupts`, a held call stops the run, which can then be resumed in any process.
    """
    calls = ToolCallGuard(guard, interrupts)
    node = ToolNode(
        tools, wrap_tool_call=calls.run, awrap_tool_call=calls.run_async, messages_key=messages_key, **options
    )
    return _with_a_task_for_each_call(node, messages_key) if interrupts else node


def _with_a_task_for_each_call(node: ToolNode, messages_key: str) -> Runnable[Any, Any]:
    """A resumed node starts again from its top, but a task that has finished does not run twice."""

    @task
    def call_tool(call: ToolCall) -> Any:
        return node.invoke([call])

    @task
    async def call_tool_async(call: ToolCall) -> Any:
        return await node.ainvoke([call])

    def run_all(state: Any) -> list[Command[Any]]:
        started = [call_tool(call) for call in _tool_calls(state, messages_key)]
        wait(started)
        return _as_commands([each.result() for each in started])

    async def run_all_async(state: Any) -> list[Command[Any]]:
        started: list[Any] = [call_tool_async(call) for call in _tool_calls(state, messages_key)]
        await asyncio.gather(*started, return_exceptions=True)
        return _as_commands([each.result() for each in started])

    return RunnableLambda(run_all, run_all_async, name=node.name)


def _tool_calls(state: Any, messages_key: str) -> list[ToolCall]:
    messages = state[messages_key] if isinstance(state, dict) else getattr(state, messages_key)
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return message.tool_calls
    raise ValueError(f"the state's `{messages_key}` holds no message from a model")


def _as_commands(outputs: list[Any]) -> list[Command[Any]]:
    """A `ToolNode` gives an update of the state or, if its tool gave commands, a list that holds them."""
    parts = [part for output in outputs for part in (output if isinstance(output, list) else [output])]
    return [part if isinstance(part, Command) else Command(update=part) for part in parts]


class _HeldError(Exception):
    def __init__(self, prompt_id: str) -> None:
        self.prompt_id = prompt_id


def _stop_waiting(prompt_id: str) -> NoReturn:
    raise _HeldError(prompt_id)


class ToolCallGuard:
    """Stands between a `ToolNode` and its tools. The model gets a refusal as the tool's error."""

    def __init__(self, guard: Guard, interrupts: bool) -> None:
        self._guard = replace(guard, agent=guard.agent or "langgraph")
        self._announce = guard.on_pending
        self._interrupts = interrupts

    def run(self, request: ToolCallRequest, execute: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        call = request.tool_call
        while True:
            try:
                decision = self._guard_now().authorize(
                    call["name"], call["args"], tool_call_id=self._id(call)
                )
            except _HeldError as held:
                self._interrupt(call, held.prompt_id)
            except InterlockError as error:
                return _refusal(call, no_decision(error))
            else:
                return execute(request) if decision else _refusal(call, decision.reason)

    async def run_async(
        self, request: ToolCallRequest, execute: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        call = request.tool_call
        while True:
            try:
                guard = self._guard_now()
                decision = await guard.authorize_async(
                    call["name"], call["args"], tool_call_id=self._id(call)
                )
            except _HeldError as held:
                self._interrupt(call, held.prompt_id)
            except InterlockError as error:
                return _refusal(call, no_decision(error))
            else:
                return await execute(request) if decision else _refusal(call, decision.reason)

    def _guard_now(self) -> Guard:
        guard = self._guard
        if not guard.session_id:
            guard = replace(guard, session_id=str(_configurable("thread_id")))
        if self._interrupts:
            guard = replace(guard, wait_for_reviewer=True, on_pending=_stop_waiting)
        return guard

    def _id(self, call: ToolCall) -> str:
        """A resumed call must have the id that it had. Models reuse theirs, so the graph's step is added."""
        if not self._interrupts:
            return ""
        step = f"{_configurable('thread_id')} {_configurable('checkpoint_ns')} {call['id']}"
        return hashlib.sha256(step.encode()).hexdigest()[:32]

    def _interrupt(self, call: ToolCall, prompt_id: str) -> None:
        """The value that the run is resumed with is ignored, since only Interlock's answer counts."""
        if self._announce:
            self._announce(prompt_id)
        interrupt({"interlock_prompt_id": prompt_id, "tool": call["name"], "tool_call_id": call["id"]})


def _configurable(name: str) -> object:
    return get_config().get("configurable", {}).get(name, "")


def _refusal(call: ToolCall, reason: str) -> ToolMessage:
    return ToolMessage(reason, name=call["name"], tool_call_id=call["id"], status="error")
