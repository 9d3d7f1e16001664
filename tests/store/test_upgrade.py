"""Work that was in flight in a database of schema 0002 goes on after the upgrade.

The dumps were made by running this file with the path of the `interlock` program that had that schema.
"""

import sys

import pytest

from interlock_client.v1 import prompts_pb2, review_pb2
from tests.support import calls, schema_fixtures
from tests.support.calls import answer, decide, last, request_approval
from tests.support.server import Server

DUMP = "0002-in-flight"
TWO_GATES = "git commit -n -m é && git push -f"
DECLARED = "echo release"
IN_PROJECT = {"cwd": "/src/shop/web", "project": "/src/shop"}
_YEAR_2200 = 7_258_118_400


def fill(server):
    cwd = IN_PROJECT["cwd"]
    calls.grant(server, "s", TWO_GATES, cwd=cwd)
    calls.grant(server, "s", "git push -f origin spent")
    decide(server, "s", "git push -f origin spent")
    next(request_approval(server, "s", request_id="asked", cwd=cwd))
    answer(server, next(request_approval(server, "s", DECLARED)).prompt_id, "decline")
    answer(server, decide(server, "s", "git push -f a b", tool_call_id="call").prompt_id, "decline")
    calls.depart(server, "s", scope="SCOPE_ONCE", request_id="departure")
    decide(server, "s", "interlock token new me --role reviewer")
    calls.sql(
        server.database,
        f"UPDATE prompts SET deadline = {_YEAR_2200}",
        f"UPDATE prompts SET ended_at = {_YEAR_2200} WHERE state = 'declined'",
        f"UPDATE prompts SET expires_at = {_YEAR_2200} WHERE expires_at IS NOT NULL",
    )


@pytest.fixture(scope="module")
def server(new_database, tmp_path_factory):
    url = new_database()
    schema_fixtures.load(url, DUMP)
    folder = tmp_path_factory.mktemp("upgraded")
    with Server(folder, database=url, agent_token=schema_fixtures.AGENT_TOKEN) as server:
        yield server


def test_the_log_is_whole_and_goes_on(server):
    entries = calls.decisions(server)[:7]
    assert calls.kinds(server)[:7] == [*["APPROVAL"] * 3, "DECLINE", "DECLINE", "DEPARTURE", "DENIAL"]
    assert entries[2].grant_state == review_pb2.GRANT_STATE_USED
    later_gates = calls.sql(server.database, "SELECT sum(entries - decisions) FROM tallies")
    assert later_gates == [(1,)], "the approval of two gates is one decision"
    calls.depart(server, "new")
    assert calls.verify(server.database).problem == ""


def test_an_unused_approval_is_spent_once(server):
    assert [decide(server, "s", TWO_GATES, **IN_PROJECT).allowed for _ in "ab"] == [True, False]
    assert not decide(server, "s", "git push -f origin spent").allowed


def test_a_pending_prompt_is_joined_answered_and_spent(server):
    stream = request_approval(server, "s", request_id="asked", cwd=IN_PROJECT["cwd"])
    prompt_id = next(stream).prompt_id
    assert decide(server, "s", **IN_PROJECT).prompt_id == prompt_id
    assert answer(server, prompt_id, "approve").requester == "(environment)"
    assert last(stream).usable
    assert decide(server, "s", **IN_PROJECT).allowed


def test_declines_still_hold(server):
    assert decide(server, "s", DECLARED).state == prompts_pb2.PROMPT_STATE_DECLINED
    assert (
        decide(server, "s", "git push -f a b", tool_call_id="call").state == prompts_pb2.PROMPT_STATE_DECLINED
    )


def test_a_departure_is_repeated_by_its_id_and_used_once(server):
    assert calls.depart(server, "s", scope="SCOPE_ONCE", request_id="departure").departure.id == "dep-6"
    assert [calls.use(server, "s") for _ in "ab"] == ["dep-6", ""]


def test_a_new_field_cannot_be_slipped_into_an_old_entry(new_database):
    url = new_database()
    schema_fixtures.load(url, DUMP)
    calls.migrate(url)
    trigger = "decisions_no_update" if url.startswith("sqlite") else "decisions_append_only ON decisions"
    calls.sql(url, f"DROP TRIGGER {trigger}", "UPDATE decisions SET requester = 'another' WHERE position = 2")
    assert calls.verify(url).problem == "entry 2 has been altered"


if __name__ == "__main__":
    schema_fixtures.store_dumps(DUMP, fill, program=sys.argv[1:])
