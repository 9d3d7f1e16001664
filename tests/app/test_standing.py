"""Approvals that stand for a session or a project."""

import pytest

from interlock_client.v1 import prompts_pb2 as pb
from interlock_client.v1 import review_pb2
from tests.support import calls
from tests.support.calls import answer, decide, kinds, refused
from tests.support.projects import Project, needs_git
from tests.support.server import until

PUSH = "git push --force-with-lease origin topic"
SESSION, PROJECT = pb.APPROVAL_SCOPE_SESSION, pb.APPROVAL_SCOPE_PROJECT


@pytest.fixture
def server(headless_server):
    return headless_server


@pytest.fixture
def where(session_id):
    return {"cwd": f"/src/{session_id}", "project": f"/src/{session_id}"}


def stand(server, session_id, scope, command=PUSH, **where):
    return answer(server, decide(server, session_id, command, **where).prompt_id, "approve", scope=scope)


def listed(server, **filters):
    return server.reviewer.ListStandingApprovals(review_pb2.ListStandingApprovalsRequest(**filters))


def test_it_covers_the_same_act_in_its_session_whatever_harmless_text_surrounds_it(server, session_id, where):
    prompt = stand(server, session_id, SESSION, **where)
    assert [offer.scope for offer in prompt.approval.offers] == [SESSION, PROJECT]
    assert "topic" in prompt.approval.offers[0].covers

    for command in (PUSH, PUSH, f"git status && {PUSH} | tail -1"):
        assert decide(server, session_id, command, **where).allowed

    assert kinds(server, session_id) == ["APPROVAL", *["STANDING_USE"] * 3]
    for command in (PUSH.replace("topic", "main"), PUSH.replace("-with-lease", ""), f"{PUSH}; git push -f"):
        assert not decide(server, session_id, command, **where).allowed
    assert not decide(server, f"{session_id}-other", PUSH, **where).allowed
    assert not decide(server, session_id, PUSH, cwd=where["cwd"], project="/src").allowed


def test_a_project_approval_follows_its_requester_and_no_other(start_server, where):
    server = start_server()
    ana, bob = (
        calls.holding(server, server.cli("token", "new", name).stdout.strip()) for name in ("ana", "bob")
    )
    answer(server, decide(ana, "a1", PUSH, **where).prompt_id, "approve", scope=PROJECT)
    assert decide(ana, "a2", PUSH, **where).allowed
    assert not decide(bob, "b1", PUSH, **where).allowed
    assert not decide(ana, "a2", PUSH, cwd="/src/other").allowed


def test_several_together_cover_one_call(server, session_id, where):
    commit = "git commit --no-verify -m {}"
    stand(server, session_id, SESSION, **where)
    stand(server, session_id, PROJECT, commit.format("one"), **where)
    assert decide(server, session_id, f"{commit.format('two')} && {PUSH}", **where).allowed
    uses = calls.decisions(server, session_id, kinds=["DECISION_KIND_STANDING_USE"])
    assert sorted(entry.gate for entry in uses) == ["git.force-push", "git.no-verify"]


def test_it_is_listed_with_its_uses_until_it_is_revoked_or_lapses(server, session_id, where):
    short = stand(server, session_id, SESSION, **where)
    long = stand(server, session_id, PROJECT, "git commit -n -m x", **where)
    decide(server, session_id, PUSH, tool_call_id="call", **where)

    first = listed(server, project=session_id, page_size=1)
    second = listed(server, project=session_id, page_token=first.next_page_token)
    approvals = [*first.approvals, *second.approvals]
    hours = [(each.expires_at.seconds - each.granted_at.seconds) / 3_600 for each in approvals]
    assert [(each.prompt_id, each.uses) for each in approvals] == [(long.id, 0), (short.id, 1)]
    assert hours == [720, 12]
    assert not calls.session(server, session_id).unused_approvals

    calls.revoke(server, short.id)
    calls.sql(server.database, f"UPDATE grants SET expires_at = 1 WHERE prompt_id = '{long.id}'")

    assert not listed(server, session_id=session_id).approvals
    assert not decide(server, session_id, PUSH, tool_call_id="call", **where).allowed
    assert not decide(server, session_id, "git commit -n -m x", **where).allowed


@pytest.mark.parametrize("command", ["git push -f origin $BRANCH", "$GIT push -f", f"{PUSH}; rm -rf $DIR/"])
def test_it_is_not_offered_for_what_is_not_known(server, session_id, where, command):
    held = decide(server, session_id, command, **where)
    with refused("INVALID_ARGUMENT", "INVALID_CHOICE", "one use"):
        answer(server, held.prompt_id, "approve", scope=SESSION)
    assert not answer(server, held.prompt_id, "approve").approval.offers


@pytest.mark.parametrize("setting", ["standing = false", "approvals = 2", 'approvers = ["sre"]'])
def test_it_stops_when_the_policy_comes_to_ask_for_more(start_server, where, setting):
    server = start_server(policy="")
    stand(server, "s", SESSION, **where)
    server.policy_file.write_text(f'gates."git.force-push" = {{ {setting} }}')
    until(lambda: server.events("policy reloaded"))
    assert not decide(server, "s", PUSH, **where).allowed


@needs_git
def test_it_covers_the_branch_that_was_meant_and_each_use_is_saved(server, session_id, tmp_path):
    project = Project(tmp_path)
    project.run("git switch -qc topic && git push -qu origin topic")
    stand(server, session_id, SESSION, "git push --force-with-lease", **project.where)
    assert decide(server, session_id, "git push --force-with-lease", **project.where).allowed
    assert not decide(
        server, session_id, "git switch main && git push --force-with-lease", **project.where
    ).allowed
    project.run("git switch -q main")
    assert not decide(server, session_id, "git push --force-with-lease", **project.where).allowed

    project.write("notes.txt", "edited")
    stand(server, session_id, SESSION, "git reset --hard", **project.where)
    assert decide(server, session_id, "git reset --hard", **project.where).snapshot_id
