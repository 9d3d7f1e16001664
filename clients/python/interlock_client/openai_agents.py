"""Guards the tools of an OpenAI Agents SDK agent: `Agent(name=..., tools=guarded_tools([refund]))`."""

import copy
import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from agents import FunctionTool, Tool, ToolGuardrailFunctionOutput, ToolInputGuardrail, ToolInputGuardrailData

from interlock_client._errors import InterlockError, no_decision
from interlock_client._guard import Guard, guarded


def guarded_tools(tools: Iterable[Tool], guard: Guard = guarded) -> list[Tool]:
    """Copies of function tools that ask Interlock before each call."""
    copies: list[Tool] = []
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            raise TypeError(f"a {type(tool).__name__} cannot be guarded, since it is not a function tool")
        guarded_tool = copy.copy(tool)
        guarded_tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), guardrail(guard)]
        copies.append(guarded_tool)
    return copies


def guardrail(guard: Guard = guarded) -> ToolInputGuardrail[Any]:
    """For the `tool_input_guardrails` of a tool or an MCP server. The model is told why a call is refused."""
    guard = replace(guard, agent=guard.agent or "openai-agents")

    async def ask(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        arguments = _arguments(data.context.tool_arguments)
        try:
            decision = await guard.authorize_async(data.context.tool_name, arguments)
        except InterlockError as error:
            return ToolGuardrailFunctionOutput.reject_content(no_decision(error))
        if decision:
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(decision.reason)

    return ToolInputGuardrail(ask, name="interlock")


def _arguments(text: str) -> dict[str, Any]:
    """Text that is not a JSON object is judged as the one argument `input`."""
    try:
        arguments = json.loads(text or "{}")
    except ValueError:
        arguments = text
    return arguments if isinstance(arguments, dict) else {"input": arguments}
