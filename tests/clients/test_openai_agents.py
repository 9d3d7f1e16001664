"""The real OpenAI Agents SDK, with a real server and a scripted model."""

import pytest
from agents import Agent, RunConfig, Runner, WebSearchTool, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from interlock_client.openai_agents import guarded_tools


async def run(guard, *arguments):
    """The amounts that were paid, and what the model was told of each call."""
    paid = []

    @function_tool
    def refund(amount: int) -> str:
        """Pay a customer back."""
        paid.append(amount)
        return "paid"

    calls = [[function_call("refund", each, call_id=f"call_{place}")] for place, each in enumerate(arguments)]
    model = ScriptedModel([*calls, [assistant_message("done")]])
    agent = Agent(name="shop", model=model, tools=guarded_tools([refund], guard))
    result = await Runner.run(agent, "refund", run_config=RunConfig(tracing_disabled=True))
    assert not refund.tool_input_guardrails
    return paid, [item.output for item in result.new_items if item.type == "tool_call_output_item"]


async def test_a_tool_runs_only_when_it_may(approving, declining):
    paid, (small, large) = await run(declining, {"amount": 5}, {"amount": 5000})
    assert (paid, small, "too much" in large) == ([5], "paid", True)
    assert await run(approving, {"amount": 6000}) == ([6000], ["paid"])


async def test_with_no_server_no_tool_runs(unreachable):
    paid, (told,) = await run(unreachable, {"amount": 5})
    assert (paid, "gave no decision" in told) == ([], True)


def test_a_tool_that_cannot_be_guarded_is_refused():
    with pytest.raises(TypeError, match="WebSearchTool cannot be guarded"):
        guarded_tools([WebSearchTool()])
