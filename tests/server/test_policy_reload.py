"""A server under a policy file: soft gates, timeouts and reloads, on both engines."""

import signal
import time

import pytest

from interlock_client.v1 import gates_pb2, hosts_pb2, policy_pb2
from tests.support import calls
from tests.support.calls import decide, depart, refused
from tests.support.server import Server, until

SOFT = '[gates]\n"git.destructive-reset" = "soft"\n"git.history-rewrite" = "soft"\n'
RESET, AMEND = "git reset --hard", "git commit --amend --no-edit"


@pytest.fixture(scope="module")
def running(new_database, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("policy"), database=new_database(), policy="") as server:
        yield server


@pytest.fixture
def server(running):
    reload(running, SOFT)
    return running


def reload(server, text, event="policy reloaded"):
    def count():
        return len(server.events(event))

    before = count()
    staged = server.policy_file.with_suffix(".new")
    staged.write_bytes(text.encode())
    staged.replace(server.policy_file)
    until(lambda: count() > before, event)


def revision(server):
    return server.agent.ListGates(policy_pb2.ListGatesRequest()).policy_revision


def once(server, session_id, gate):
    return depart(server, session_id, gate=gate, scope="SCOPE_ONCE")


def test_a_soft_gate_stops_a_command_until_a_departure_covers_it(server, session_id):
    stopped = decide(server, session_id, RESET, tool_call_id="a")
    assert (stopped.allowed, stopped.verdict, stopped.prompt_id) == (
        False,
        gates_pb2.VERDICT_NEEDS_DEPARTURE,
        "",
    )
    assert "record a departure for git.destructive-reset" in stopped.reason
    once(server, session_id, "git.destructive-reset")
    assert [decide(server, session_id, RESET, tool_call_id=id).allowed for id in "aab"] == [True, True, False]


def test_several_gates_spend_nothing_until_all_are_covered(server, session_id):
    command = f"{RESET}; {AMEND}; git push -f"
    once(server, session_id, "git.destructive-reset")
    assert decide(server, session_id, command).prompt_id == "", (
        "no human is asked while a departure is missing"
    )
    once(server, session_id, "git.history-rewrite")
    held = decide(server, session_id, command)
    assert not held.allowed
    assert len(calls.session(server, session_id).open_departures) == 2

    calls.answer(server, held.prompt_id, "approve")

    assert decide(server, session_id, command).allowed
    assert not calls.session(server, session_id).open_departures


def test_an_approval_covers_the_soft_findings_that_were_shown(server, session_id):
    command = f"{RESET}; git push -f"
    assert len(calls.grant(server, session_id, command).approval.gates) == 2
    assert decide(server, session_id, command).allowed


def test_spending_an_approval_checks_the_current_policy(server, session_id):
    calls.grant(server, session_id)
    stream = calls.authorize(server, session_id, "git push -f", wait_for_reviewer=True)
    prompt_id = next(stream).prompt_id
    before = revision(server)

    reload(server, '[gates]\n"git.force-push" = "deny"')
    calls.answer(server, prompt_id, "approve")

    for reply in (calls.last(stream), decide(server, session_id)):
        assert (reply.allowed, reply.verdict) == (False, gates_pb2.VERDICT_DENY)
    revisions = [entry.policy_revision for entry in calls.decisions(server, session_id)]
    assert revisions == [before, *[revision(server)] * 3]
    assert before != revision(server)


def test_an_approval_does_not_cover_a_finding_that_the_reviewer_never_saw(server, session_id):
    command = f"{RESET}; git push -f"
    reload(server, '[gates]\n"git.destructive-reset" = "off"')
    stream = calls.authorize(server, session_id, command, wait_for_reviewer=True)
    prompt_id = next(stream).prompt_id

    reload(server, "# The defaults.")
    calls.answer(server, prompt_id, "approve")

    result = calls.last(stream)
    assert (result.allowed, "was not shown" in result.reason) == (False, True)
    again = decide(server, session_id, command)
    assert (again.allowed, again.prompt_id == prompt_id) == (False, False)


def test_a_bad_edit_keeps_the_last_good_policy_and_says_why(server):
    before, event = revision(server), "policy not reloaded; keeping the last good one"
    reload(server, '[gates]\n"git.force-push" = "of"', event)
    assert "git.force-push" in server.events(event)[-1]["problems"]
    assert revision(server) == before

    reload(server, "\ufeff" + SOFT.replace("\n", "\r\n\r\n"))
    assert revision(server) == before


def test_sighup_reloads(server):
    before = len(server.events("policy reloaded"))
    server.process.send_signal(signal.SIGHUP)
    until(lambda: len(server.events("policy reloaded")) > before)


def test_the_servers_own_files_are_protected(server):
    for path in (server.policy_file, server.state_dir):
        assert calls.classify(server, f"mv {path} gone").verdict == gates_pb2.VERDICT_DENY


def test_the_policy_sets_the_run_prefix_and_models(server):
    reload(server, '[run]\nprefix = "ci"\nworker = { provider = "p", model = "m", thinking = "low" }')
    spec = {"tier": "RUN_TIER_WORKER", "issue": "a", "stage": "b", "instruction": "Go"}
    run = server.agent.BuildRunArgs(hosts_pb2.BuildRunArgsRequest(spec=spec))
    assert (run.session_id, run.model) == ("ci-a-b-worker", "p/m:low")


def test_finished_prompts_are_pruned_and_all_else_is_kept(start_server, new_database):
    server = start_server(database=new_database(), policy="[timeouts]\nretention_seconds = 0.1")
    unused = calls.grant(server, "s")
    pending = next(calls.ack(server, "s", request_id="pending")).prompt_id
    calls.answer(server, decide(server, "s", RESET, tool_call_id="call").prompt_id, "decline")
    calls.sql(server.database, "UPDATE calls SET recorded_at = recorded_at - 60")

    def count(table):
        return calls.sql(server.database, f"SELECT count(*) FROM {table}")[0][0]

    until(lambda: (count("prompts"), count("calls")) == (2, 1), "pruning")
    assert len(calls.decisions(server)) == 2
    assert next(calls.ack(server, "s", request_id="pending")).prompt_id == pending
    assert decide(server, "s").prompt_id == unused.id


def test_a_wait_past_its_deadline_fails_if_the_database_is_gone(start_server, postgres):
    database = postgres.new_database()
    name = database.rpartition("/")[2]
    server = start_server("--heartbeat=0.1", database=database, policy="[timeouts]\nprompt_seconds = 4")
    stream = calls.ack(server, "s")
    next(stream)
    calls.sql(postgres.url(), f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    calls.sql(
        postgres.url(), f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
        calls.last(stream)


def test_a_file_that_is_being_saved_keeps_its_denies(start_server, session_id):
    first, second = '[gates]\n"git.no-verify" = "soft"\n', '"git.force-push" = "deny"\n'
    server = start_server(policy=first + second)
    with server.policy_file.open("w") as file:
        until(lambda: server.events("policy not reloaded; keeping the last good one"), "the empty file")
        file.write(first)
        file.flush()
        time.sleep(1)
        assert calls.classify(server, "git push -f").verdict == gates_pb2.VERDICT_DENY
        file.write(second + '"db.drop" = "deny"\n')
    until(lambda: calls.classify(server, "dropdb shop").verdict == gates_pb2.VERDICT_DENY, "the whole file")
    assert len(until(lambda: server.events("policy reloaded"))) == 1


def test_an_included_file_is_reloaded_and_the_change_is_logged(start_server, tmp_path):
    (tmp_path / "base.toml").write_text("[gates]\n")
    server = start_server(policy=f'include = ["{tmp_path}/base.toml"]')
    (tmp_path / "base.toml").write_text('[gates]\n"db.drop" = "deny"')
    until(lambda: server.events("policy reloaded"), "the reload")
    assert calls.classify(server, "dropdb shop").verdict == gates_pb2.VERDICT_DENY
    logged = calls.sql(server.database, "SELECT kind, policy_revision FROM decisions ORDER BY position")
    assert logged[-1] == ("policy_change", revision(server))
