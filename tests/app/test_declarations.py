"""An action that an agent has itself placed under a gate which no rule raises."""

import pytest

from interlock_client.v1 import prompts_pb2 as pb
from tests.support import calls
from tests.support.calls import answer, decide, last, request_approval

RELEASE = "echo release 2.0"
POLICY = 'gates."release.publish" = { tier = "hard", default = "never publish unasked" }'


@pytest.fixture
def server(headless_server):
    return headless_server


def ask(server, session_id, choice, gate="git.no-verify", **fields):
    stream = request_approval(server, session_id, RELEASE, gate=gate, **fields)
    answer(server, next(stream).prompt_id, choice)
    return last(stream)


def test_it_is_refused_after_a_decline_in_any_folder_until_the_agent_asks_again(server, session_id):
    assert decide(server, session_id, RELEASE).allowed
    declined = ask(server, session_id, "decline", cwd="/a")

    for cwd in ("/a", "/b"):
        reply = decide(server, session_id, f" {RELEASE}\n", cwd=cwd, wait_for_reviewer=True)
        assert (reply.allowed, reply.state, reply.prompt_id) == (
            False,
            pb.PROMPT_STATE_DECLINED,
            declined.prompt_id,
        )
    assert decide(server, session_id, "echo something else").allowed
    assert decide(server, f"{session_id}-other", RELEASE).allowed
    ask(server, session_id, "approve")
    assert decide(server, session_id, RELEASE).allowed


def test_it_is_held_while_the_question_is_open(server, session_id):
    (asked,) = request_approval(server, session_id, RELEASE, gate="git.no-verify", wait_for_reviewer=False)
    reply = decide(server, session_id, RELEASE)
    assert (reply.allowed, reply.prompt_id) == (False, asked.prompt_id)


def test_it_is_allowed_once_then_held_on_every_replica_and_after_a_restart(start_server, new_database):
    database = new_database()
    one, two = (start_server(database=database, policy=POLICY) for _ in "ab")
    ask(one, "s", "approve", gate="release.publish")

    assert decide(two, "s", RELEASE).allowed

    assert not calls.session(one, "s").unused_approvals
    for server in (two, one.restart()):
        held = decide(server, "s", RELEASE)
        assert (held.allowed, held.findings[0].gate) == (False, "release.publish")
