"""Every client rides out what a proxy or a restart does to a call, and none invents a result."""

import pytest

from interlock_client.v1.policy_pb2 import (
    AuthorizeCommandRequest,
    AuthorizeCommandResponse,
    RecordDepartureRequest,
    RecordDepartureResponse,
    UseDepartureRequest,
)
from interlock_client.v1.prompts_pb2 import PROMPT_STATE_APPROVED, PROMPT_STATE_PENDING
from tests.clients.scripted_server import SILENCE, Fail

PENDING = AuthorizeCommandResponse(prompt_id="p", state=PROMPT_STATE_PENDING)
APPROVED = AuthorizeCommandResponse(prompt_id="p", state=PROMPT_STATE_APPROVED, allowed=True)
PUSH = {"sessionId": "s", "command": "git push --force"}
CUTS = ["UNAVAILABLE", "INTERNAL", "UNKNOWN", "CANCELLED", "DEADLINE_EXCEEDED"]


def test_a_wait_re_attaches_after_every_kind_of_cut(driver, scripted):
    cuts = [[PENDING, Fail(code)] for code in CUTS]
    stopping = [Fail("UNAVAILABLE", "SHUTTING_DOWN")]
    foreign = [PENDING, Fail("INTERNAL", "RESET", domain="proxy")]
    server = scripted(*cuts, stopping, foreign, [PENDING], [PENDING, PENDING, APPROVED])
    driver.connect(server.address)

    assert driver.call("AuthorizeCommand", **PUSH)["allowed"]
    assert driver.announced == ["p"]
    assert len(server.requests) == 9
    assert len(set(server.requests)) == 1
    assert AuthorizeCommandRequest.FromString(server.requests[0]).tool_call_id


def test_a_wait_re_attaches_when_heartbeats_stop(driver, scripted):
    server = scripted([APPROVED], [PENDING, SILENCE], [APPROVED])
    driver.connect(server.address, heartbeat=1)
    driver.call("AuthorizeCommand", **PUSH)

    assert driver.call("AuthorizeCommand", **PUSH)["allowed"]
    assert driver.announced == ["p"]


def test_a_stream_with_no_final_message_is_an_error_at_the_deadline(driver, scripted):
    server = scripted([AuthorizeCommandResponse(prompt_id="p", state=PROMPT_STATE_PENDING, allowed=True)])
    driver.connect(server.address, reconnect=0.1)

    error = driver.call("AuthorizeCommand", **PUSH, timeout="0.2s")["error"]
    assert error["code"] == "UNAVAILABLE"
    assert "ended with no result" in error["message"]


def test_a_new_call_to_a_server_that_has_stopped_does_not_wait_out_its_prompt(driver, scripted):
    server = scripted([APPROVED])
    driver.connect(server.address, reconnect=0.2)
    assert driver.call("AuthorizeCommand", **PUSH)["allowed"]
    server.stop()

    assert driver.call("AuthorizeCommand", **PUSH, timeout="3600s")["error"]["code"] == "UNAVAILABLE"


def test_a_server_that_was_never_reached_is_reported_with_how_to_start_it(driver, nowhere):
    driver.connect(nowhere, reconnect=3600)

    error = driver.call("AuthorizeCommand", **PUSH)["error"]
    assert error["code"] == "UNAVAILABLE"
    assert f"at {nowhere}: start it with `interlock serve --detach`" in error["message"]


def test_the_services_own_errors_are_not_retried(driver, scripted):
    failures = [
        Fail("INTERNAL", "INTERNAL"),
        Fail("RESOURCE_EXHAUSTED", "LIMIT_REACHED"),
        Fail("UNIMPLEMENTED"),
    ]
    server = scripted(*([PENDING, failure] for failure in failures), [APPROVED])
    driver.connect(server.address)

    for failure in failures:
        expected = {"code": failure.code, "reason": failure.reason, "message": "on cue"}
        assert driver.call("AuthorizeCommand", **PUSH) == {"error": expected}


def test_a_unary_call_with_no_reply_is_an_error(driver, scripted):
    driver.connect(scripted([]).address, reconnect=0.1)

    assert "error" in driver.call("ClassifyCommand", command="ls")


@pytest.mark.parametrize(
    ("kind", "field", "fields"),
    [
        (
            RecordDepartureRequest,
            "request_id",
            {"chosen": "c", "why": "w", "costIfWrong": "x", "scope": "SCOPE_ONCE"},
        ),
        (UseDepartureRequest, "tool_call_id", {}),
    ],
    ids=["record", "use"],
)
def test_a_write_is_retried_under_one_id_and_the_next_gets_another(driver, scripted, kind, field, fields):
    server = scripted([Fail("UNAVAILABLE", "STORE_UNAVAILABLE")], [RecordDepartureResponse()])
    driver.connect(server.address)

    for _ in range(2):
        rpc = kind.__name__.removesuffix("Request")
        assert "error" not in driver.call(rpc, sessionId="s", gate="tests.weaken", **fields)
    first, retry, second = (getattr(kind.FromString(request), field) for request in server.requests)
    assert first == retry != second
