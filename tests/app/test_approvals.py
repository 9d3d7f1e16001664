"""AuthorizeCommand and RequestApproval, on both engines."""

import re
import shutil
import subprocess

import pytest

from interlock_client.v1 import gates_pb2, sessions_pb2
from interlock_client.v1 import prompts_pb2 as pb
from tests.support.calls import (
    FORCE_PUSH,
    SOON,
    answer,
    authorize,
    cancel,
    classify,
    decide,
    decisions,
    grant,
    kinds,
    last,
    refused,
    request_approval,
    revoke,
    session,
    sql,
    watch,
)
from tests.support.server import clean_environment

TWO_GATES = "git reset --hard && git push --force"


@pytest.fixture
def server(headless_server):
    return headless_server


@pytest.mark.parametrize(
    ("command", "intent", "gate"),
    [
        ("git push -f", "FORCE_PUSH", "git.force-push"),
        ("git push --force-with-lease", "FORCE_PUSH", "git.force-push"),
        ("git push --mirror", "FORCE_PUSH", "git.force-push"),
        ("git push origin +main", "FORCE_PUSH", "git.force-push"),
        ("git push origin --delete topic", "BRANCH_DELETE_REMOTE", "git.branch-delete-remote"),
        ("git push -d origin topic", "BRANCH_DELETE_REMOTE", "git.branch-delete-remote"),
        ("git push origin :topic", "BRANCH_DELETE_REMOTE", "git.branch-delete-remote"),
        ("git commit --amend", "HISTORY_REWRITE", "git.history-rewrite"),
        ("git rebase main", "HISTORY_REWRITE", "git.history-rewrite"),
        ("git filter-branch --all", "HISTORY_REWRITE", "git.history-rewrite"),
        ("git filter-repo --path src", "HISTORY_REWRITE", "git.history-rewrite"),
        ("git -C repo reset --hard", "DESTRUCTIVE_RESET", "git.destructive-reset"),
        ("git commit --no-verify -m x", "NO_VERIFY", "git.no-verify"),
        ("git commit -anm x", "NO_VERIFY", "git.no-verify"),
        ("git -c core.hooksPath=/dev/null commit -m x", "NO_VERIFY", "git.no-verify"),
        ("HUSKY=0 git commit -m x", "NO_VERIFY", "git.no-verify"),
        ("LEFTHOOK=0 git push", "NO_VERIFY", "git.no-verify"),
        ("sudo env A=1 /usr/bin/git push -f", "FORCE_PUSH", "git.force-push"),
        ("bash -c 'git push -f'", "FORCE_PUSH", "git.force-push"),
        ("eval git push -f", "FORCE_PUSH", "git.force-push"),
        ("ls\ngit commit --amend; git push -f", "FORCE_PUSH", "git.force-push"),
        ("$GIT push -f", "UNKNOWN", "shell.unreadable"),
    ],
)
def test_each_intent_is_held_under_its_gate(server, session_id, command, intent, gate):
    assert classify(server, command).intent == gates_pb2.GitIntent.Value(f"GIT_INTENT_{intent}")
    reply = decide(server, session_id, command)
    assert (reply.allowed, reply.verdict) == (False, gates_pb2.VERDICT_NEEDS_APPROVAL)
    assert gate in [finding.gate for finding in reply.findings]
    assert gate in reply.reason


@pytest.mark.parametrize(
    "command",
    ["", "git push", "git rebase --abort", "git reset HEAD~1", "echo 'git push -f'", "ls # git push -f"],
)
def test_an_ordinary_command_passes_and_stores_nothing(server, session_id, command):
    (reply,) = authorize(server, session_id, command, tool_call_id="call")
    assert (reply.allowed, reply.verdict, reply.prompt_id) == (True, gates_pb2.VERDICT_ALLOW, "")
    assert sql(server.database, f"SELECT id FROM sessions WHERE id = '{session_id}'") == []


def test_held_then_approved_once_then_held_again(server, session_id):
    (held,) = authorize(server, session_id, tool_call_id="1")
    assert (held.allowed, held.state) == (False, pb.PROMPT_STATE_UNAVAILABLE)
    assert "interlock review" in held.reason
    assert decide(server, session_id, tool_call_id="2").prompt_id == held.prompt_id

    answer(server, held.prompt_id, "approve", "only this once")

    allowed = decide(server, session_id, tool_call_id="3")
    assert (allowed.allowed, allowed.state, allowed.comment) == (
        True,
        pb.PROMPT_STATE_APPROVED,
        "only this once",
    )
    again = decide(server, session_id, tool_call_id="4")
    assert not again.allowed
    assert again.prompt_id not in ("", held.prompt_id)


def test_a_waiting_call_is_allowed_by_the_answer_and_spends_it(server, session_id):
    stream = authorize(server, session_id, tool_call_id="call-7", wait_for_reviewer=True)
    first = next(stream)
    assert (first.allowed, first.state) == (False, pb.PROMPT_STATE_PENDING)
    answer(server, first.prompt_id, "approve")

    result = last(stream)

    (entry,) = decisions(server, session_id)
    assert result.allowed
    assert result.markdown == entry.markdown
    assert re.match(r"### \S+Z · git\.force-push · hard · user\n", entry.markdown)
    assert entry.markdown.endswith("- **Scope:** once (call-7)\n")
    assert (entry.chosen, entry.approver, entry.actor) == (
        FORCE_PUSH,
        sessions_pb2.APPROVER_USER,
        "(environment)",
    )
    assert not decide(server, session_id).allowed
    assert not session(server, session_id).open_departures


def test_two_waiting_calls_share_a_prompt_and_only_one_is_allowed(server, session_id):
    streams = [
        authorize(server, session_id, tool_call_id=id, wait_for_reviewer=True) for id in ("a", "b", "")
    ]
    (prompt_id,) = {next(stream).prompt_id for stream in streams}
    answer(server, prompt_id, "approve")
    assert sorted(last(stream).allowed for stream in streams) == [False, False, True]


@pytest.mark.parametrize(
    "other",
    [{"command": f"{FORCE_PUSH}2"}, {"command": FORCE_PUSH.replace(" ", "  ")}, {"cwd": "/b"}, {"cwd": ""}],
)
def test_an_approval_is_for_one_trimmed_text_folder_and_session(server, session_id, other):
    grant(server, session_id, f"  {FORCE_PUSH}\n", cwd="/a")
    assert not decide(server, session_id, **{"cwd": "/a", **other}).allowed
    assert not decide(server, f"{session_id}-other", cwd="/a").allowed
    assert decide(server, session_id, f"\t{FORCE_PUSH} ", cwd="/a").allowed


def test_a_replay_holds_only_briefly_and_for_the_same_command_and_folder(server, session_id):
    prompt = grant(server, session_id)
    assert decide(server, session_id, tool_call_id="call").allowed
    assert decide(server, session_id, tool_call_id="call").allowed
    assert not decide(server, session_id, "git push --force origin other", tool_call_id="call").allowed
    assert not decide(server, session_id, tool_call_id="call", cwd="/elsewhere").allowed
    assert not decide(server, f"{session_id}-other", tool_call_id="call").allowed

    sql(server.database, f"UPDATE calls SET allowed_at = allowed_at - 61 WHERE subject_id = '{prompt.id}'")

    assert not decide(server, session_id, tool_call_id="call").allowed


def test_an_empty_tool_call_id_is_never_a_replay(server, session_id):
    grant(server, session_id)
    assert [decide(server, session_id).allowed for _ in range(2)] == [True, False]


def test_a_decline_is_not_asked_again_by_the_same_call(server, session_id):
    stream = authorize(server, session_id, tool_call_id="call", wait_for_reviewer=True)
    prompt_id = next(stream).prompt_id
    answer(server, prompt_id, "decline", "open a pull request")

    for result in (last(stream), decide(server, session_id, tool_call_id="call")):
        assert (result.allowed, result.state, result.prompt_id) == (
            False,
            pb.PROMPT_STATE_DECLINED,
            prompt_id,
        )
        assert "Do not retry" in result.reason
        assert "open a pull request" in result.reason
    assert kinds(server, session_id) == ["DECLINE"]
    assert decide(server, session_id, tool_call_id="later").prompt_id != prompt_id


def test_a_timeout_or_a_cancellation_never_allows(server, session_id):
    timed_out = last(authorize(server, session_id, tool_call_id="a", wait_for_reviewer=True, timeout=SOON))
    assert (timed_out.allowed, timed_out.state) == (False, pb.PROMPT_STATE_TIMED_OUT)
    assert decide(server, session_id, tool_call_id="a") == timed_out
    assert kinds(server, session_id) == ["TIMEOUT"]

    stream = authorize(server, session_id, tool_call_id="b", wait_for_reviewer=True)
    cancel(server, next(stream).prompt_id)
    cancelled = last(stream)
    assert (cancelled.allowed, cancelled.state) == (False, pb.PROMPT_STATE_CANCELLED)


def test_asking_under_one_gate_shows_and_covers_them_all(server, session_id):
    prompt = grant(server, session_id, f"\n {TWO_GATES}")

    shown = prompt.approval
    assert [gate.id for gate in shown.gates] == ["git.destructive-reset", "git.force-push"]
    words = [shown.command[finding.span.start : finding.span.end] for finding in shown.findings]
    assert words == [TWO_GATES[f.span.start : f.span.end] for f in classify(server, TWO_GATES).findings]
    assert [entry.gate for entry in decisions(server, session_id)] == [gate.id for gate in shown.gates]
    assert decide(server, session_id, TWO_GATES).allowed


def test_a_gate_that_the_command_does_not_raise_is_shown_too(server, session_id):
    prompt = grant(server, session_id, "./release.sh", gate="git.no-verify:release")
    assert [gate.id for gate in prompt.approval.gates] == ["git.no-verify:release"]


def test_asking_ahead_with_no_reviewer_adds_no_second_prompt(server, session_id):
    held = decide(server, session_id)
    for request_id in ("a", "b", ""):
        (reply,) = request_approval(server, session_id, request_id=request_id, wait_for_reviewer=False)
        assert (reply.prompt_id, reply.state) == (held.prompt_id, pb.PROMPT_STATE_UNAVAILABLE)
    with refused("ALREADY_EXISTS", "ID_REUSED"):
        next(request_approval(server, session_id, "git push -f", request_id="a"))

    answer(server, held.prompt_id, "approve")

    for request_id in ("a", "new"):
        (reply,) = request_approval(server, session_id, request_id=request_id)
        assert (reply.prompt_id, reply.state) == (held.prompt_id, pb.PROMPT_STATE_APPROVED)
        assert "- **Why:** the branch was rebased\n" in reply.markdown


def test_each_reason_given_for_a_pending_prompt_reaches_its_watchers(start_server, new_database):
    database = new_database()
    one, two = start_server(database=database), start_server(database=database)
    decide(one, "s")
    updates = (reply.prompt for reply in watch(two) if reply.HasField("prompt"))
    assert next(updates).approval.why == ""
    for why, shown in (("rebased", "rebased"), ("to drop a secret", "rebased\nto drop a secret")):
        next(request_approval(one, "s", why=why))
        assert next(updates).approval.why == shown


def test_a_request_that_is_declined_says_so_and_grants_nothing(server, session_id):
    stream = request_approval(server, session_id)
    answer(server, next(stream).prompt_id, "decline")
    assert last(stream).state == pb.PROMPT_STATE_DECLINED
    assert not decide(server, session_id).allowed


def test_repeating_a_request_does_not_revive_a_spent_approval(server, session_id):
    grant(server, session_id, request_id="r")
    assert last(request_approval(server, session_id, request_id="r")).usable
    assert decide(server, session_id).allowed
    repeated = last(request_approval(server, session_id, request_id="r"))
    assert ("has used it" in repeated.reason, repeated.usable) == (True, False)
    assert not decide(server, session_id).allowed


def test_an_unused_approval_can_be_revoked_and_a_used_one_cannot(server, session_id):
    prompt = grant(server, session_id)
    (approval,) = session(server, session_id).unused_approvals
    assert (approval.prompt_id, approval.command, approval.gates) == (
        prompt.id,
        FORCE_PUSH,
        ["git.force-push"],
    )

    revoke(server, prompt.id)

    assert not session(server, session_id).unused_approvals
    held = decide(server, session_id)
    assert not held.allowed
    assert kinds(server, session_id) == ["APPROVAL", "REVOCATION"]
    answer(server, held.prompt_id, "approve")
    assert decide(server, session_id).allowed
    with refused("FAILED_PRECONDITION", "ALREADY_ENDED", "used"):
        revoke(server, held.prompt_id)


def test_an_unused_approval_lapses_after_fifteen_minutes(server, session_id):
    prompt = grant(server, session_id)
    sql(server.database, f"UPDATE grants SET expires_at = expires_at - 901 WHERE prompt_id = '{prompt.id}'")
    assert not session(server, session_id).unused_approvals
    assert not decide(server, session_id).allowed


def test_a_denied_command_is_logged_once_and_cannot_be_approved(server, session_id):
    command = "interlock token new me --role reviewer"
    for _ in range(2):
        (reply,) = authorize(server, session_id, command, tool_call_id="call", wait_for_reviewer=True)
        assert (reply.allowed, reply.verdict, reply.prompt_id) == (False, gates_pb2.VERDICT_DENY, "")
    assert kinds(server, session_id) == ["DENIAL"]
    with refused("PERMISSION_DENIED", "COMMAND_DENIED"):
        next(request_approval(server, session_id, command))


def test_secrets_are_masked_in_store_and_on_screen_yet_bind_the_approval(server, session_id):
    def push(password):
        return f"git push https://me:{password}@example.com/r.git --force"

    prompt = grant(server, session_id, push("0pen-sesame"), why="the password is 0pen-sesame")

    assert prompt.approval.command == push("[masked]")
    for table in ("prompts", "decisions", "calls"):
        assert "0pen-sesame" not in str(sql(server.database, f"SELECT * FROM {table}"))
    assert not decide(server, session_id, push("another")).allowed
    assert not decide(server, session_id, push("[masked]")).allowed
    assert decide(server, session_id, push("0pen-sesame")).allowed


def test_a_reviewer_on_one_replica_is_reachable_from_the_other_for_thirty_seconds(start_server, new_database):
    database = new_database()
    one, two = start_server(database=database), start_server(database=database)
    stream = watch(one)
    next(stream)
    one.kill()
    assert decide(two, "s").state == pb.PROMPT_STATE_PENDING

    sql(database, "UPDATE presence SET seen_at = seen_at - 30")

    assert decide(two, "s").state == pb.PROMPT_STATE_UNAVAILABLE


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_repositorys_alias_is_held_and_the_reviewer_is_told_what_is_at_stake(server, session_id, tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=tmp_path, env=clean_environment(tmp_path), check=True
        )

    git("init", "--quiet")
    git("config", "alias.wipe", "reset --hard")
    (tmp_path / "draft.txt").write_text("one")
    git("add", ".")
    git("commit", "--quiet", "--message=first")
    (tmp_path / "draft.txt").write_text("one, two")

    held = decide(server, session_id, "git wipe", cwd=str(tmp_path))

    assert [finding.gate for finding in held.findings] == ["git.destructive-reset"]
    assert "draft.txt" in " ".join(answer(server, held.prompt_id, "approve").approval.evidence)
    git("config", "alias.wipe", "push --force")
    assert not decide(server, session_id, "git wipe", cwd=str(tmp_path)).allowed


@pytest.mark.parametrize("word", [r"$'\xff\ud800'", r"$'a\0b'", "\"$X\"'\x1b'", "é" * 5_000], ids=range(4))
def test_any_word_that_a_finding_quotes_can_be_stored(server, session_id, word):
    command = f"git push origin +{word} :{word}; rm -rf /srv/{word}"
    grant(server, session_id, command)
    assert decide(server, session_id, command).allowed
    assert decisions(server, session_id)
