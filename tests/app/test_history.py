"""What the log and the list of sessions can say, and whether an agent still waits."""

import asyncio
import time

import pytest

from interlock.app.credentials import ANONYMOUS, Principal, Role
from interlock.app.guard import AuthorizationRequest
from interlock.app.service import Interlock
from interlock.model.decisions import LogFilter
from interlock.model.grants import GrantState
from interlock.model.requests import Command, Request
from interlock.policy.loader import load_policy
from interlock.store.store import Store
from interlock_client.v1 import review_pb2
from tests.support import calls
from tests.support.calls import answer, decide, decisions, kinds
from tests.support.server import until


@pytest.fixture
def server(headless_server):
    return headless_server


def test_an_approval_says_where_for_whom_and_what_became_of_it(server, session_id):
    where = {"cwd": "/src/shop/web", "project": "/src/shop", "agent": "claude"}
    commands = {name: f"git push -f origin {name}" for name in ("open", "used", "lapsed", "revoked")}
    ids = {name: calls.grant(server, session_id, command, **where).id for name, command in commands.items()}
    decide(server, session_id, commands["used"], **where)
    calls.revoke(server, ids["revoked"])
    calls.sql(server.database, f"UPDATE grants SET expires_at = 1 WHERE prompt_id = '{ids['lapsed']}'")

    entries = decisions(server, session_id, kinds=["DECISION_KIND_APPROVAL"])

    states = [review_pb2.GrantState.Name(entry.grant_state) for entry in entries]
    assert states == [f"GRANT_STATE_{name.upper()}" for name in commands]
    assert {(e.project, e.cwd, e.agent, e.requester) for e in entries} == {
        ("/src/shop", "/src/shop/web", "claude", "(anonymous)")
    }
    assert entries[0].chosen[entries[0].spans[0].start :].startswith("git push -f")


def test_an_approval_is_bound_to_its_project_if_it_names_one(server, session_id):
    calls.grant(server, session_id, cwd="/a/b", project="/a")
    assert not decide(server, session_id, cwd="/a/b", project="/a/b").allowed
    assert decide(server, session_id, cwd="/a/b", project="/a/", home="/home/x", description="why").allowed
    calls.grant(server, session_id, cwd="/c/d")
    assert decide(server, session_id, cwd="/c/d", project="/c").allowed


def test_questions_and_withdrawals_are_logged_with_the_sessions_project(server, session_id):
    calls.update(server, session_id, project="/src/shop", agent="pi")
    answer(server, next(calls.ack(server, session_id)).prompt_id, "failed", "no network")
    calls.cancel(server, next(calls.ack(server, session_id)).prompt_id)
    calls.last(calls.ack(server, session_id, timeout=calls.SOON))
    calls.cancel(server, decide(server, session_id).prompt_id)
    calls.depart(server, session_id)

    assert kinds(server, session_id) == ["QUESTION", "WITHDRAWAL", "TIMEOUT", "WITHDRAWAL", "DEPARTURE"]
    entries = decisions(server, session_id)
    assert (entries[0].chosen, entries[0].answer, entries[0].comment) == (
        "Did you sign in?",
        "It failed",
        "no network",
    )
    assert {(entry.project, entry.agent) for entry in entries} == {("/src/shop", "pi")}
    assert calls.verify(server.database).problem == ""


def test_the_log_is_filtered_by_project_text_and_part_of_an_id(server, session_id):
    calls.depart(server, session_id, project=f"/src/{session_id}", chosen="100% ÜBER")
    calls.depart(server, f"{session_id}-b", project=f"/src/x{session_id}", chosen="1000 unter")

    def chosen(session=session_id[:-1], **filters):
        return [entry.chosen for entry in decisions(server, session, **filters)]

    assert chosen() == ["100% ÜBER", "1000 unter"]
    assert (
        chosen(session_id)
        == chosen(project=session_id)
        == chosen(project=f"/src/{session_id}/")
        == ["100% ÜBER"]
    )
    assert chosen(search="0% ") == ["100% ÜBER"]
    assert chosen(search="UNTER") == ["1000 unter"]


def test_sessions_come_by_last_activity_and_can_be_searched(server, session_id):
    for name in "ab":
        calls.update(server, f"{session_id}-{name}", project=f"/src/{session_id}", agent=name)
    decide(server, f"{session_id}-a")
    request = review_pb2.ListSessionsRequest(search=f"SRC/{session_id}")
    listed = server.reviewer.ListSessions(request).sessions
    assert [(each.agent, each.requester) for each in listed] == [("a", "(anonymous)"), ("b", "(anonymous)")]


def test_a_reviewer_is_told_whether_an_agent_waits_on_any_replica(start_server, new_database):
    database = new_database()
    one, two = start_server(database=database), start_server(database=database)

    def is_waiting():
        (prompt,) = calls.pending(two)
        return prompt.agent_is_waiting

    prompt_id = decide(one, "s").prompt_id
    assert not is_waiting()
    quiet_watch = (reply.prompt for reply in calls.watch(two) if reply.HasField("prompt"))
    next(quiet_watch)
    streams = [calls.authorize(server, "s", wait_for_reviewer=True) for server in (one, two)]
    for stream in streams:
        next(stream)
    assert is_waiting()

    ((version,),) = calls.sql(database, "SELECT version FROM prompts")
    streams[0].cancel()
    until(
        lambda: calls.sql(database, "SELECT version FROM prompts") == [(version + 2,)],
        "the other to speak up",
    )
    assert is_waiting()
    streams[1].cancel()
    until(lambda: not is_waiting())

    answer(one, prompt_id, "decline")
    assert next(quiet_watch).choice == "decline"


@pytest.mark.parametrize(
    ("jumps", "state"),
    [
        ([600], GrantState.OPEN),
        ([1_000, -900], GrantState.LAPSED),
        ([600, -500, 400], GrantState.LAPSED),
        ([-3_600, 3_600], GrantState.LAPSED),
    ],
)
async def test_a_clock_set_back_gives_no_approval_more_time(new_database, monkeypatch, jumps, state):
    real_time_ns, offset = time.time_ns, 0
    monkeypatch.setattr(time, "time_ns", lambda: real_time_ns() + offset * 10**9)
    asked = AuthorizationRequest(session_id="s", request=Request(Command(calls.FORCE_PUSH)))
    async with Store.open(new_database()) as store, Interlock.run(store, load_policy()) as service:
        (held,) = [update async for update in service.guard.authorize(ANONYMOUS, asked)]
        await service.prompts.answer(Principal("lead", Role.REVIEWER), held.prompt.id, "approve")
        for jump in jumps:
            offset += jump
            await asyncio.sleep(0.5)
        (entry,) = (await service.log.page(LogFilter())).decisions
        (last,) = [update async for update in service.guard.authorize(ANONYMOUS, asked)]
    assert (entry.grant_state, last.allowed) == (state, state is GrantState.OPEN)
