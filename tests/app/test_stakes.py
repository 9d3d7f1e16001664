"""The guard and the disk: what is cleared, what is saved, and what is asked again."""

import pytest

from interlock_client.v1 import policy_pb2, review_pb2
from interlock_client.v1 import prompts_pb2 as pb
from tests.support import calls
from tests.support.calls import answer, authorize, decide, kinds, last
from tests.support.projects import Project, needs_git
from tests.support.server import until

pytestmark = needs_git

RESET = "git reset --hard"


@pytest.fixture
def server(headless_server):
    return headless_server


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def snapshots(server, **filters):
    return list(server.reviewer.ListSnapshots(review_pb2.ListSnapshotsRequest(**filters)).snapshots)


def test_a_gated_act_that_loses_nothing_passes_and_is_logged_once(server, session_id, project):
    for _ in range(2):
        reply = decide(server, session_id, RESET, tool_call_id="call", agent="claude", **project.where)
        assert (reply.allowed, reply.prompt_id) == (True, "")
    (entry,) = calls.decisions(server, session_id)
    assert (entry.kind, entry.gate) == (review_pb2.DECISION_KIND_CLEARANCE, "git.destructive-reset")
    assert (entry.project, entry.agent, entry.requester) == (str(project.root), "claude", "(anonymous)")
    assert entry.why == "", "nobody asked the agent for a reason"


def test_a_delete_is_saved_listed_apart_and_its_undo_is_logged(server, session_id, project):
    project.write("draft.txt", "a day's work")
    reply = decide(server, session_id, "rm draft.txt", **project.where)
    assert reply.allowed
    (listed,) = snapshots(server, project=str(project.root))
    assert (listed.id, listed.call, listed.held_by_server) == (reply.snapshot_id, "rm draft.txt", True)
    assert kinds(server, session_id) == []
    project.run("rm draft.txt")

    undone = server.cli("undo", "--yes", cwd=project.root)

    assert project.read("draft.txt") == "a day's work", undone.stderr
    (entry,) = calls.decisions(server, session_id)
    assert (entry.kind, entry.subject_id) == (review_pb2.DECISION_KIND_UNDO, reply.snapshot_id)
    assert calls.verify(server.database).problem == ""


def test_an_undo_on_another_machine_is_logged_once(server, session_id):
    report = policy_pb2.RecordUndoRequest(request_id="1", snapshot_id=session_id, summary="2 files")
    for _ in range(2):
        server.agent.RecordUndo(report)
    assert kinds(server, search=session_id) == ["UNDO"]


def test_the_snapshot_is_taken_when_the_approval_is_spent(server, session_id, project):
    project.write("notes.txt", "edited")
    held = decide(server, session_id, RESET, **project.where)
    prompt = answer(server, held.prompt_id, "approve")
    assert (prompt.branch, snapshots(server, session_id=session_id)) == ("main", [])

    allowed = decide(server, session_id, RESET, **project.where)

    project.run(RESET)
    server.cli("undo", allowed.snapshot_id, "--yes", cwd=project.root)
    assert project.read("notes.txt") == "edited"


def test_a_repeat_with_more_at_stake_replaces_the_pending_prompt(server, session_id, project):
    project.write("notes.txt", "edited")
    first = decide(server, session_id, RESET, tool_call_id="call", **project.where)
    assert decide(server, session_id, RESET, **project.where).prompt_id == first.prompt_id

    project.write("plan.txt", "edited too")
    second = decide(server, session_id, RESET, tool_call_id="call", **project.where)

    with calls.refused("FAILED_PRECONDITION", "ALREADY_ENDED"):
        answer(server, first.prompt_id, "approve")
    assert "plan.txt" in " ".join(answer(server, second.prompt_id, "approve").approval.evidence)
    assert decide(server, session_id, RESET, **project.where).allowed


def test_an_approval_does_not_cover_work_done_since_and_does_not_come_back(server, session_id, project):
    project.write("notes.txt", "edited")
    first = calls.grant(server, session_id, RESET, gate="git.destructive-reset", **project.where)
    project.write("plan.txt", "edited too")

    second = decide(server, session_id, RESET, **project.where)

    assert not second.allowed
    assert second.prompt_id != first.id
    project.run("git checkout -q plan.txt")
    assert not decide(server, session_id, RESET, **project.where).allowed


@pytest.mark.parametrize("choice", ["approve", "decline"])
def test_after_asking_about_a_harmless_act_only_a_decline_holds_it(server, session_id, project, choice):
    stream = calls.request_approval(server, session_id, RESET, gate="git.destructive-reset", **project.where)
    answer(server, next(stream).prompt_id, choice)
    last(stream)
    assert [decide(server, session_id, RESET, **project.where).allowed for _ in "ab"] == [
        choice == "approve"
    ] * 2

    project.write("notes.txt", "edited")
    assert not decide(server, session_id, RESET, **project.where).allowed


def test_an_approval_covers_less_than_was_shown(server, session_id, project):
    project.run("echo edited | tee notes.txt > plan.txt")
    calls.grant(server, session_id, RESET, gate="git.destructive-reset", **project.where)
    project.run("git checkout -q plan.txt")
    assert decide(server, session_id, RESET, **project.where).allowed


def test_a_waiting_call_is_asked_about_again_if_more_is_at_stake_when_it_is_approved(
    server, session_id, project
):
    project.write("notes.txt", "edited")
    stream = authorize(server, session_id, RESET, wait_for_reviewer=True, **project.where)
    first = next(stream).prompt_id
    project.write("plan.txt", "edited too")

    answer(server, first, "approve")

    second = next(reply for reply in stream if reply.prompt_id != first)
    assert second.state == pb.PROMPT_STATE_PENDING
    answer(server, second.prompt_id, "approve")
    assert last(stream).snapshot_id


def test_an_approval_does_not_survive_a_change_to_its_script(server, session_id, project):
    project.write("ship.sh", "git push --force origin main\n")
    held = decide(server, session_id, "sh ship.sh", tool_call_id="call", **project.where)
    assert (held.findings[0].script.line, held.findings[0].script.text) == (1, "git push --force origin main")
    answer(server, held.prompt_id, "approve")
    assert decide(server, session_id, "sh ship.sh", tool_call_id="call", **project.where).allowed

    project.write("ship.sh", "git push --force origin main\n./something-else\n")

    assert not decide(server, session_id, "sh ship.sh", tool_call_id="call", **project.where).allowed


def test_work_that_cannot_be_saved_holds_the_call(server, session_id, project):
    with (project.root / "recording.wav").open("wb") as file:
        file.truncate(2 << 30)
    stream = authorize(server, session_id, "rm recording.wav", wait_for_reviewer=True, **project.where)
    held = next(stream)
    assert [finding.gate for finding in held.findings] == ["fs.unsaved-work"]

    shown = answer(server, held.prompt_id, "approve").approval

    assert shown.evidence[0].startswith("Could not take a snapshot.")
    assert not shown.offers
    result = last(stream)
    assert (result.allowed, result.snapshot_id) == (True, "")
    assert not decide(server, session_id, "rm recording.wav", **project.where).allowed


def test_an_approval_is_not_spent_on_a_call_whose_snapshot_then_fails(start_server, project):
    server = start_server()
    project.write("notes.txt", "edited")
    calls.grant(server, "s", RESET, gate="git.destructive-reset", **project.where)
    (server.state_dir / "snapshots").write_text("a file where the folder should be")

    held = decide(server, "s", RESET, tool_call_id="call", **project.where)

    assert [finding.gate for finding in held.findings] == ["git.destructive-reset", "fs.unsaved-work"]
    answer(server, held.prompt_id, "approve")
    assert [decide(server, "s", RESET, tool_call_id="call", **project.where).allowed for _ in "ab"] == [
        True
    ] * 2


def test_only_the_named_workspaces_are_shared(start_server, tmp_path):
    shared, private = Project(tmp_path / "shared"), Project(tmp_path / "private")
    (shared.root / "door").symlink_to(private.root)
    private.write("draft.txt", "the server's own")
    server = start_server("--workspace", shared.root.parent)

    assert decide(server, "s", RESET, **shared.where).allowed
    assert not decide(server, "s", RESET, **private.where).allowed
    assert not decide(server, "s", RESET, cwd=f"{shared.root}/door").allowed
    assert not decide(server, "s", f"git -C {private.root} reset --hard", **shared.where).allowed
    assert decide(server, "s", "rm draft.txt", **private.where).snapshot_id == ""


def test_a_server_that_shares_nothing_judges_by_the_text(start_server, project):
    server = start_server("--shared-disk=false")
    project.write("draft.txt", "a day's work")
    assert not decide(server, "s", RESET, **project.where).allowed
    reply = decide(server, "s", "rm draft.txt", **project.where)
    assert (reply.allowed, reply.snapshot_id) == (True, "")


def test_a_folder_that_is_not_here_is_judged_by_the_text_and_its_own_home(server, session_id):
    elsewhere = {"cwd": "/home/nobody-here/shop"}
    assert not decide(server, session_id, RESET, **elsewhere).allowed
    assert not decide(server, session_id, "cat /home/nobody-here/.ssh/id_ed25519", **elsewhere).allowed


def test_home_is_the_servers_unless_the_request_names_one(server, session_id, project, tmp_path):
    (server.folder / f"{session_id}.txt").write_text("the server's home")
    command = f"echo new > ~/{session_id}.txt"
    assert decide(server, session_id, command, **project.where).snapshot_id
    assert not decide(server, session_id, command, home=str(tmp_path), **project.where).snapshot_id


def test_exceptions_watched_gates_and_policy_changes_are_logged(start_server, new_database):
    database = new_database()
    pair = [start_server(database=database, policy="") for _ in "ab"]
    policy = """
        gates."git.no-verify" = { watch = true }
        [[exceptions]]
        gate = "git.force-push"
        program = "git"
        subcommand = "push"
        options = ["--force"]
        operands = ["origin", "scratch"]
        matches = ["git push -f origin scratch"]
        ignores = ["git push -f origin main"]
    """
    for server in pair:
        server.policy_file.write_text(policy)
    for server in pair:
        until(lambda server=server: server.events("policy reloaded"), timeout=20)

    for command in ("git commit -n -m x", "git push -f origin scratch"):
        assert decide(pair[0], "s", command).allowed
    held = decide(pair[0], "s", "git commit -n -m x && git push -f")
    answer(pair[0], held.prompt_id, "approve")
    assert decide(pair[0], "s", "git commit -n -m x && git push -f").allowed

    assert kinds(pair[1]) == ["POLICY_CHANGE", "WATCH", "EXCEPTION", "APPROVAL", "WATCH"]
