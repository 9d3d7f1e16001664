"""Bad input gets a standard code, a reason and advice, and stores nothing."""

import grpc
import pytest

from interlock_client.v1 import gates_pb2, policy_pb2, review_pb2
from tests.support import calls
from tests.support.calls import OPTIONS, ack, classify, refused, sql


def depart(server, session_id, **fields):
    calls.depart(server, session_id, **fields)


def ask(server, session_id, **fields):
    next(calls.request_approval(server, session_id, **fields))


def wait(server, session_id, **fields):
    next(ack(server, session_id, **fields))


def options(*pairs):
    return {"options": [{"id": id, "label": label} for id, label in pairs]}


CASES = [
    (depart, {"gate": ""}, "INVALID_FIELD", "tests.weaken"),
    (depart, {"gate": "no.such-gate"}, "UNKNOWN_GATE", "tests.weaken"),
    (depart, {"gate": "Tests.Weaken"}, "UNKNOWN_GATE", "tests.weaken"),
    (depart, {"gate": "tests.weaken:"}, "UNKNOWN_GATE", "qualifier"),
    (depart, {"gate": "tests.weaken\n"}, "UNKNOWN_GATE", r"`tests.weaken\n`"),
    (depart, {"gate": "é" * 256}, "UNKNOWN_GATE", "more characters"),
    (depart, {"gate": "git.force-push:main"}, "WRONG_TIER", "RequestApproval"),
    (depart, {"gate": "interlock.tamper"}, "WRONG_TIER", "nothing passes"),
    (depart, {"scope": "SCOPE_SLICE"}, "NO_ACTIVE_SLICE", "session or once"),
    (depart, {"scope": 0}, "INVALID_FIELD", "once, slice or session"),
    (depart, {"scope": 99}, "INVALID_FIELD", "SCOPE_ONCE"),
    *((depart, {field: " \n"}, "INVALID_FIELD", field) for field in ("chosen", "why", "cost_if_wrong")),
    *(
        (depart, {field: "a\0"}, "INVALID_FIELD", "NUL")
        for field in ("why", "gate", "request_id", "tool_call_id")
    ),
    (depart, {"why": "\u200b\u3164"}, "INVALID_FIELD", "blank"),
    (depart, {"why": "x" * 16_385}, "INVALID_FIELD", "16,384"),
    (ask, {"gate": ""}, "INVALID_FIELD", "git.force-push"),
    (ask, {"gate": "no.such-gate"}, "UNKNOWN_GATE", "git.force-push"),
    (ask, {"gate": "tests.weaken"}, "WRONG_TIER", "RecordDeparture"),
    (ask, {"why": ""}, "INVALID_FIELD", "why"),
    (ask, {"command": " "}, "INVALID_FIELD", "command"),
    (ask, {"cwd": "/a\0"}, "INVALID_FIELD", "NUL"),
    (ask, {"timeout": {"seconds": -1}}, "INVALID_FIELD", "timeout"),
    (ask, {"command": "git push -f\n" * 1_001}, "INVALID_FIELD", "split it up"),
    (calls.decide, {"command": "git push -f\0"}, "INVALID_FIELD", "NUL"),
    (calls.decide, {"command": "x" * (2**20 + 1)}, "INVALID_FIELD", "1,048,576"),
    (calls.decide, {"command": "é" * (2**19 + 1)}, "INVALID_FIELD", "1 MiB"),
    (calls.decide, {"tool_call_id": "x" * 1_025}, "INVALID_FIELD", "tool_call_id"),
    (wait, {"prompt": ""}, "INVALID_FIELD", "prompt"),
    (wait, options(), "INVALID_FIELD", "1 to 4"),
    (wait, options(*zip("abcde", "ABCDE", strict=True)), "INVALID_FIELD", "1 to 4"),
    (wait, options("aA", "aB"), "INVALID_FIELD", "same `id`"),
    (wait, options("aA", "bA"), "INVALID_FIELD", "same `label`"),
    (wait, options(("", "A")), "INVALID_FIELD", "options.id"),
    (wait, options(("a", " ")), "INVALID_FIELD", "options.label"),
    (wait, {"options": [OPTIONS[0] | {"kind": 9}]}, "INVALID_FIELD", "OPTION_KIND_PRIMARY"),
    (wait, {"timeout": {"seconds": 2**62}}, "INVALID_FIELD", "30 days"),
    (calls.use, {"gate": "git.force-push"}, "WRONG_TIER", "RequestApproval"),
    (calls.update, {"phase": -1}, "INVALID_FIELD", "PHASE_IDLE"),
    (calls.update, {"active_slice": "\0"}, "INVALID_FIELD", "NUL"),
    (calls.update, {"last_push_at": {"seconds": 2**62}}, "INVALID_FIELD", "last_push_at"),
]


@pytest.mark.parametrize(
    ("call", "fields", "reason", "advice"),
    CASES,
    ids=[f"{call.__name__}-{ascii(fields)[:40]}" for call, fields, *_ in CASES],
)
def test_it_is_refused_and_stores_nothing(headless_server, session_id, call, fields, reason, advice):
    with refused(
        "FAILED_PRECONDITION" if reason == "NO_ACTIVE_SLICE" else "INVALID_ARGUMENT", reason, advice
    ):
        call(headless_server, session_id, **fields)
    for table, column in (("sessions", "id"), ("prompts", "session_id"), ("decisions", "session_id")):
        assert sql(headless_server.database, f"SELECT 1 FROM {table} WHERE {column} = '{session_id}'") == []


@pytest.mark.parametrize("session_id", ["", "a\0", "x" * 257])
@pytest.mark.parametrize("call", [depart, ask, wait, calls.decide, calls.use, calls.update, calls.session])
def test_a_bad_session_id_is_refused(shared_server, call, session_id):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", "session_id"):
        call(shared_server, session_id)


@pytest.mark.parametrize(
    "fields", [{"session_id": "\0"}, {"tier": 17}, {"page_token": "é"}, {"page_token": "e30="}]
)
def test_a_bad_log_filter_is_refused(headless_server, fields):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", next(iter(fields))):
        calls.page(headless_server, **fields)


def test_bytes_that_are_no_message_are_refused(shared_server):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", "ClassifyCommandRequest"):
        shared_server.channel.unary_unary("/interlock.v1.PolicyService/ClassifyCommand")(b"\x0a\x01\xff")


def test_the_longest_command_is_read_and_can_be_reviewed(headless_server, session_id):
    command = "git push -f # ".ljust(2**20, "x")
    assert classify(headless_server, command).verdict == gates_pb2.VERDICT_NEEDS_APPROVAL
    assert calls.grant(headless_server, session_id, command).approval.command == command
    assert calls.decisions(headless_server, session_id)[0].chosen == command
    (listed,) = calls.session(headless_server, session_id).unused_approvals
    assert listed.command == f"{command[:1_000]}… (1,047,576 more characters)"
    assert calls.decide(headless_server, session_id, command).allowed


def test_a_batch_answers_in_order_and_a_bad_member_fails_it(shared_server):
    def batch(*commands):
        request = policy_pb2.ClassifyCommandsRequest(requests=[{"command": command} for command in commands])
        return list(shared_server.agent.ClassifyCommands(request).responses)

    commands = ["ls", "git push -f", "", "git reset --hard #" + "x" * 5_000, "pwd"]
    assert batch(*commands) == [classify(shared_server, command) for command in commands]
    assert batch() == []
    with refused("INVALID_ARGUMENT", "INVALID_FIELD", "in `requests[1]`, `command` holds a NUL"):
        batch("ls", "\0")


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_a_message_is_refused_only_past_its_limit(shared_server, compression):
    def send(command):
        request = policy_pb2.ClassifyCommandRequest(command=command)
        return shared_server.agent.ClassifyCommand(request, compression=compression)

    assert send("git push --force #" + "x" * 1_000).findings
    with pytest.raises(grpc.RpcError) as error:
        send("x" * (41 << 20))
    assert error.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED


def test_a_fault_reaches_the_log_and_not_the_client(start_server):
    server = start_server()
    calls.update(server, "s")
    sql(server.database, "UPDATE sessions SET phase = 'password=hunter2'")

    with refused("INTERNAL", "INTERNAL", "its log has the cause"):
        server.reviewer.ListSessions(review_pb2.ListSessionsRequest())

    (event,) = server.events("call failed")
    assert "password=[masked]" in event["exception"]
    assert calls.depart(server, "another").departure.id


def test_open_waits_are_capped_and_a_closed_one_frees_its_place(start_server):
    server = start_server("--max-waits=2")
    streams = [ack(server, "s") for _ in range(2)]
    ids = [next(stream).prompt_id for stream in streams]
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "--max-waits"):
        next(ack(server, "s"))
    assert sql(server.database, "SELECT count(*) FROM prompts") == [(2,)]
    assert calls.decide(server, "s", "ls").allowed
    assert next(calls.watch(server)).prompt.id in ids

    calls.answer(server, ids[0], "done")
    calls.last(streams[0])

    assert next(ack(server, "s")).prompt_id
