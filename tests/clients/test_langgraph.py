"""The real LangChain and LangGraph, with a real server and a scripted model."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.clients.drivers import langgraph_run
from tests.clients.drivers.langgraph_run import QUESTION, build, tool_results
from tests.support.server import clean_environment

pytestmark = pytest.mark.parametrize("framework", ["langchain", "langgraph"])


@pytest.fixture(autouse=True)
def _without_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")


@pytest.fixture
def ledger(tmp_path):
    (tmp_path / "ledger").touch()
    return tmp_path / "ledger"


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    async def invoke(graph, *arguments):
        return graph.invoke(*arguments) if request.param == "sync" else await graph.ainvoke(*arguments)

    return invoke


def paid(ledger):
    return sorted(map(int, ledger.read_text().split()))


async def test_a_run_waits_for_the_answer(framework, invoke, ledger, approving, declining):
    large, small = tool_results(await invoke(build(framework, ledger, declining), QUESTION))
    assert ("too much" in large, small, paid(ledger)) == (True, "paid 5", [5])
    assert tool_results(await invoke(build(framework, ledger, approving), QUESTION)) == [
        "paid 5000",
        "paid 5",
    ]


async def test_with_no_server_no_tool_runs(framework, invoke, ledger, unreachable):
    results = tool_results(await invoke(build(framework, ledger, unreachable), QUESTION))
    assert ["gave no decision" in result for result in results] == [True, True]
    assert paid(ledger) == []


async def test_resuming_is_not_approving(framework, invoke, ledger, declining, refund_reviewer):
    graph = build(framework, ledger, replace(declining, on_pending=None), InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    (held,) = (await invoke(graph, QUESTION, thread))["__interrupt__"]
    (still_held,) = (await invoke(graph, Command(resume="approve"), thread))["__interrupt__"]
    assert still_held.value == held.value

    refund_reviewer.answer(held.value["interlock_prompt_id"], "decline", comment="too much")
    large, small = tool_results(await invoke(graph, Command(resume="approve"), thread))
    assert ("too much" in large, small, paid(ledger)) == (True, "paid 5", [5])


async def test_an_approval_does_not_cover_a_later_call_with_the_same_id(
    framework, invoke, ledger, declining, refund_reviewer
):
    graph = build(framework, ledger, replace(declining, on_pending=None), InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    (held,) = (await invoke(graph, QUESTION, thread))["__interrupt__"]
    refund_reviewer.answer(held.value["interlock_prompt_id"], "approve")
    await invoke(graph, Command(resume=True), thread)
    assert (await invoke(graph, QUESTION, thread))["__interrupt__"]
    assert paid(ledger) == [5, 5, 5000]


def test_a_run_stops_while_it_waits_and_resumes_in_another_process(
    framework, ledger, refunds, refund_reviewer, session_id
):
    def run(step):
        argv = [sys.executable, langgraph_run.__file__, framework, session_id, step]
        env = clean_environment(ledger.parent) | {"INTERLOCK_ADDRESS": refunds.address}
        return json.loads(subprocess.check_output(argv, cwd=ledger.parent, env=env))

    (held,) = run("start")["held"]
    (prompt,) = refund_reviewer.pending(session_id)
    assert (prompt.id, prompt.agent, paid(ledger)) == (held["interlock_prompt_id"], "langgraph", [5])

    refund_reviewer.answer(prompt.id, "approve")
    resumed = run("resume")
    assert (resumed["held"], sorted(resumed["results"])) == ([], ["paid 5", "paid 5000"])
    assert paid(ledger) == [5, 5000]
