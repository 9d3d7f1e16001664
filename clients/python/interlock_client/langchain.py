"""Guards the tools of a LangChain agent: `create_agent(model, tools, middleware=[InterlockMiddleware()])`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langgraph.prebuilt.tool_node import ToolCallRequest

from interlock_client._guard import Guard, guarded
from interlock_client.langgraph import ToolCallGuard, ToolResult


class InterlockMiddleware(AgentMiddleware[Any, Any]):
    """Put it last in the list, so that it sees each call as the other middleware has left it.

    With `interrupts`, a held call stops the run, which can then be resumed in any process.
    """

    def __init__(self, guard: Guard = guarded, *, interrupts: bool = False) -> None:
        super().__init__()
        self._calls = ToolCallGuard(guard, interrupts)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        return self._calls.run(request, handler)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        return await self._calls.run_async(request, handler)
