"""An agent on LangChain or LangGraph whose scripted model asks for a small and a large refund at once.

Run as a program, it starts or resumes a run whose checkpoints are in the current folder.
"""

import json
import sys
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command

from interlock_client import guarded
from interlock_client.langchain import InterlockMiddleware
from interlock_client.langgraph import guarded_tool_node

QUESTION = {"messages": [("user", "refund both")]}


class ScriptedModel(BaseChatModel):
    _llm_type = "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        calls = [
            {"name": "refund", "args": {"amount": amount}, "id": f"call_{amount}"} for amount in (5000, 5)
        ]
        reply = (
            AIMessage("done") if isinstance(messages[-1], ToolMessage) else AIMessage("", tool_calls=calls)
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def build(framework, ledger, guard, checkpointer=None):
    @tool
    def refund(amount: int) -> str:
        """Pay a customer back."""
        with ledger.open("a") as file:
            print(amount, file=file)
        return f"paid {amount}"

    model = ScriptedModel()
    interrupts = checkpointer is not None
    if framework == "langchain":
        middleware = InterlockMiddleware(guard, interrupts=interrupts)
        return create_agent(model, [refund], middleware=[middleware], checkpointer=checkpointer)
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("tools", guarded_tool_node([refund], guard, interrupts=interrupts))
    builder.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges(
        "model", tools_condition
    )
    return builder.compile(checkpointer=checkpointer)


def tool_results(state):
    return [message.content for message in state["messages"] if isinstance(message, ToolMessage)]


if __name__ == "__main__":
    _, framework, thread, step = sys.argv
    with SqliteSaver.from_conn_string("checkpoints.db") as saver:
        graph = build(framework, Path("ledger"), guarded, saver)
        state = graph.invoke(
            QUESTION if step == "start" else Command(resume=True), {"configurable": {"thread_id": thread}}
        )
    print(
        json.dumps(
            {"held": [each.value for each in state.get("__interrupt__", [])], "results": tool_results(state)}
        )
    )
