"""Tool calls get the same gates, approvals, departures and log as commands."""

import pytest

from interlock_client.v1 import errors_pb2, gates_pb2
from interlock_client.v1 import policy_pb2 as pb
from tests.support import calls
from tests.support.calls import answer, decide_tool
from tests.support.server import Server

POLICY = """
gates."shop.refund" = { tier = "hard", default = "never refund much unasked" }
gates."shop.discount" = { tier = "soft", default = "never give a discount" }

[[rules]]
gate = "shop.refund"
tool = "refund"
when = "input.amount > 100"
reason = "refunds a large amount"
alternative = "refund less"
matches = [{ tool = "refund", input = { amount = 500 } }]
ignores = [{ tool = "refund", input = { amount = 5 } }]

[[rules]]
gate = "shop.discount"
tool = "discount"
reason = "gives a discount"
alternative = "keep the price"
matches = [{ tool = "discount", input = {} }]
ignores = [{ tool = "price", input = {} }]
"""
LARGE = {"amount": 5000, "order": {"id": 7, "lines": [1.5, None, True]}, "api_key": "0pen-sesame-42"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("tools"), policy=POLICY) as server:
        yield server


def test_a_call_is_held_approved_once_for_its_exact_arguments_and_logged(server, session_id):
    assert decide_tool(server, session_id, "refund", {"amount": 5}).allowed
    held = decide_tool(server, session_id, "refund", LARGE, agent="shopbot", description="an angry customer")

    prompt = answer(server, held.prompt_id, "approve")

    shown = {argument.name: argument.value for argument in prompt.approval.arguments}
    assert (prompt.agent, prompt.approval.tool, shown["amount"]) == ("shopbot", "refund", "5000")
    assert not decide_tool(server, session_id, "refund", LARGE | {"amount": 5001}).allowed
    assert [decide_tool(server, session_id, "refund", LARGE).allowed for _ in "ab"] == [True, False]
    (entry,) = calls.decisions(server, session_id)
    assert (entry.tool, entry.why) == ("refund", "an angry customer")
    for table in ("prompts", "decisions", "calls", "grants"):
        assert "0pen-sesame" not in str(calls.sql(server.database, f"SELECT * FROM {table}"))


def test_a_call_can_be_asked_for_ahead(server, session_id):
    calls.grant(server, session_id, "", gate="shop.refund", tool="refund", input=LARGE)
    assert decide_tool(server, session_id, "refund", LARGE).allowed
    with calls.refused("INVALID_ARGUMENT", "INVALID_FIELD", "give one"):
        next(calls.request_approval(server, session_id, "ls", tool="refund"))


def test_a_tools_command_is_read_in_the_dialect_that_the_request_names(server, session_id):
    call = {"command": "a=(build ~); rm -rf $a"}
    verdicts = [
        decide_tool(server, session_id, "Bash", call, dialect=f"DIALECT_{name}") for name in ("BASH", "ZSH")
    ]
    assert [reply.allowed for reply in verdicts] == [True, False]


def test_a_departure_covers_a_call(server, session_id):
    assert decide_tool(server, session_id, "discount", {}).verdict == gates_pb2.VERDICT_NEEDS_DEPARTURE
    calls.depart(server, session_id, gate="shop.discount", scope="SCOPE_ONCE")
    assert [decide_tool(server, session_id, "discount", {}).allowed for _ in "ab"] == [True, False]


def test_a_write_of_many_megabytes_is_saved_for_undo_or_held_like_any_other(server, session_id, tmp_path):
    (tmp_path / "data.csv").write_text("the only copy")
    content = "1,2,3\n" * 2_000_000

    def write(path):
        return decide_tool(
            server, session_id, "Write", {"file_path": path, "content": content}, cwd=str(tmp_path)
        )

    assert write("data.csv").snapshot_id
    assert write(str(server.policy_file)).verdict == gates_pb2.VERDICT_DENY
    with calls.refused("INVALID_ARGUMENT", "INVALID_FIELD", "32 MiB"):
        decide_tool(server, session_id, "Write", {"file_path": "a", "content": "x" * (32 << 20)})


@pytest.mark.parametrize("defer_slow", [True, False])
def test_each_item_of_a_batch_gets_its_own_result(server, defer_slow):
    slow = "make $TARGET\n" * 1_000 + calls.FORCE_PUSH
    items = [
        {"command": {"command": "ls"}},
        {"command": {"command": "ls\0"}},
        {"tool": {"tool": "refund", "input": LARGE}},
        {},
        {"command": {"command": "ls", "dialect": 99}},
        {"command": {"command": slow}},
        {"tool": {"tool": "refund", "input": {"amount": 1}}},
        {"tool": {}},
    ]
    results = server.agent.ClassifyBatch(pb.ClassifyBatchRequest(items=items, defer_slow=defer_slow)).results

    kinds = [result.WhichOneof("result") for result in results]
    slow_kind = "deferred" if defer_slow else "command"
    assert kinds == ["command", "error", "tool", "error", "error", slow_kind, "tool", "error"]
    assert results[0].command == calls.classify(server, "ls")
    assert results[2].tool == server.agent.ClassifyTool(pb.ClassifyToolRequest(**items[2]["tool"]))
    assert results[2].tool.verdict == gates_pb2.VERDICT_NEEDS_APPROVAL
    assert results[6].tool.verdict == gates_pb2.VERDICT_ALLOW
    assert (results[1].error.code, results[1].error.reason) == (3, errors_pb2.ERROR_REASON_INVALID_FIELD)
    assert defer_slow or results[5].command == calls.classify(server, slow)
