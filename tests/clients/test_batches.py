"""Every client sends overlapping classifications together, and gives each caller its own result."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from interlock_client.v1 import policy_pb2 as policy
from interlock_client.v1.gates_pb2 import Finding
from interlock_client.v1.policy_pb2_grpc import PolicyServiceServicer, add_PolicyServiceServicer_to_server

CALLERS = 40
CALLS = [("ClassifyCommand", {"command": f"echo {number}"}) for number in range(CALLERS)]


class Echo(PolicyServiceServicer):
    """Gives each command back as a finding. The first is slow: it ends only after all the others."""

    def __init__(self):
        self.rpcs = []
        self.batch_fault = ""
        self.callers = CALLERS
        self.first_was_outlasted = None
        self._answered = 0
        self._changed = threading.Condition()

    def ClassifyCommand(self, request, context):
        with self._changed:
            self.rpcs.append("alone")
            if self.rpcs.count("alone") == 1:
                self.first_was_outlasted = self._changed.wait_for(
                    lambda: self._answered == self.callers - 1, 20
                )
        return self._answer(request)

    def ClassifyBatch(self, request, context):
        assert request.defer_slow
        self.rpcs.append("batch")
        match self.batch_fault:
            case "fails":
                context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "on cue")
            case "defers":
                results = [policy.BatchResult(deferred=True) for _ in request.items]
            case "miscounts":
                results = [policy.BatchResult(command=policy.ClassifyCommandResponse())] * (CALLERS + 1)
            case _:
                results = [policy.BatchResult(command=self._answer(item.command)) for item in request.items]
        return policy.ClassifyBatchResponse(results=results)

    def _answer(self, request):
        with self._changed:
            self._answered += 1
            self._changed.notify_all()
        return policy.ClassifyCommandResponse(findings=[Finding(reason=request.command)])


@pytest.fixture
def echo(driver):
    servicer = Echo()
    server = grpc.server(ThreadPoolExecutor(CALLERS))
    add_PolicyServiceServicer_to_server(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    driver.connect(f"127.0.0.1:{port}")
    yield servicer
    server.stop(0).wait()


def echoed(results):
    return [("ClassifyCommand", {"command": result["findings"][0]["reason"]}) for result in results]


def test_a_lone_call_goes_alone(driver, echo):
    echo.callers = 1
    assert echoed(driver.together(CALLS[:1])) == CALLS[:1]
    assert echo.rpcs == ["alone"]


def test_the_others_go_together_and_do_not_wait_for_a_slow_one(driver, echo):
    assert echoed(driver.together(CALLS)) == CALLS
    assert echo.first_was_outlasted
    rpcs = Counter(echo.rpcs)
    assert rpcs["alone"] == 1
    assert rpcs["batch"] < CALLERS - 1


@pytest.mark.parametrize("fault", ["fails", "defers", "miscounts"])
def test_a_caller_whom_a_batch_leaves_without_a_result_asks_alone(driver, echo, fault):
    echo.batch_fault = fault
    assert echoed(driver.together(CALLS)) == CALLS
    assert echo.rpcs.count("alone") == CALLERS


def test_each_caller_gets_what_it_would_have_got_alone(driver, shared_server):
    calls = [
        ("ClassifyCommand", {"command": "ls"}),
        ("ClassifyCommand", {"command": "git push --force"}),
        ("ClassifyCommand", {"command": "ls \0"}),
        ("ClassifyCommand", {"command": "echo a; " * 5000 + "git push --force"}),
        ("ClassifyTool", {"tool": "Bash", "input": {"command": "git reset --hard"}}),
        ("ClassifyTool", {"tool": " ", "input": {}}),
    ]
    driver.connect(shared_server.address)
    alone = [driver.call(rpc, **request) for rpc, request in calls]
    assert ["error" in result for result in alone] == [False, False, True, False, False, True]
    assert driver.together(calls * 3) == alone * 3


def test_with_no_server_each_caller_gets_the_error(driver, nowhere):
    driver.connect(nowhere)
    assert {result["error"]["code"] for result in driver.together(CALLS[:5])} == {"UNAVAILABLE"}
