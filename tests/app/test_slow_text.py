"""Text that is long or slow to read goes to a helper process, and holds up nobody else."""

import grpc
import pytest

from interlock.policy.loader import load_policy
from interlock.rpc import messages
from interlock_client.v1 import policy_pb2 as policy
from interlock_client.v1.policy_pb2_grpc import PolicyServiceStub
from tests.policy.labelled import classify
from tests.support import calls
from tests.support.monitoring import children, is_alive
from tests.support.server import until

LOOPS = "for a in {1..30}; do for b in {1..30}; do touch $a$b; done; done; "
LONG = "make $TARGET\n" * 1_000


@pytest.mark.parametrize("padding", [LOOPS, LONG], ids=["loops", "long"])
def test_a_helper_gives_the_same_results(shared_server, session_id, padding):
    commands = ["ls", padding + calls.FORCE_PUSH, "git reset --hard", padding, padding + "rm -rf ~"]
    expected = [messages.classification(classify(load_policy(), command)) for command in commands]
    assert [bool(each.findings) for each in expected] == [False, True, True, False, True]
    assert [calls.classify(shared_server, command) for command in commands] == expected
    batch = policy.ClassifyCommandsRequest(requests=[{"command": command} for command in commands])
    assert list(shared_server.agent.ClassifyCommands(batch).responses) == expected

    prompt = calls.grant(shared_server, session_id, commands[1], cwd="/")
    assert prompt.approval.command == commands[1]
    assert calls.decide(shared_server, session_id, commands[1], cwd="/").allowed


def test_a_helpers_refusal_keeps_its_reason(shared_server, session_id):
    with calls.refused("INVALID_ARGUMENT", "INVALID_FIELD", "too many to review"):
        calls.decide(shared_server, session_id, "git push -f\n" * 5_000)


@pytest.mark.parametrize("slow", [LOOPS * 100, LONG * 70], ids=["loops", "long"])
def test_others_are_served_while_a_helper_is_stuck_and_its_death_allows_nothing(start_server, slow):
    server = start_server()
    assert not children(server)
    request = policy.ClassifyCommandRequest(command=LOOPS + calls.FORCE_PUSH)
    classify = PolicyServiceStub(server.channel).ClassifyCommand
    stuck = classify.future(policy.ClassifyCommandRequest(command=slow + calls.FORCE_PUSH))
    (helper,) = until(lambda: children(server))
    until(lambda: "interlock.app.process_pool" in helper.cmdline())
    helper.suspend()
    assert calls.classify(server, calls.FORCE_PUSH).findings
    assert classify(request).findings
    helper.kill()
    assert stuck.code() is grpc.StatusCode.INTERNAL

    (idle,) = children(server)
    idle.kill()
    until(lambda: not is_alive(idle))
    assert classify(request).findings
    (last,) = children(server)
    server.kill()
    until(lambda: not is_alive(last), "the helper to follow the killed server")


def test_the_work_of_callers_who_have_gone_is_dropped(start_server):
    server = start_server()
    stub = PolicyServiceStub(server.channel)
    batch = policy.ClassifyCommandsRequest(requests=[{"command": LOOPS * 100 + calls.FORCE_PUSH}] * 3)
    abandoned = [stub.ClassifyCommands.future(batch) for _ in range(8)]
    busy = until(lambda: len(found := children(server)) == 3 and found)
    for process in busy:
        process.suspend()
    assert not calls.decide(server, "s", LONG + calls.FORCE_PUSH).allowed

    for call in abandoned:
        call.cancel()

    until(lambda: not any(map(is_alive, busy)), "the abandoned work to be killed")
    assert calls.classify(server, LONG + calls.FORCE_PUSH).findings
