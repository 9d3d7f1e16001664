"""Against a server that cannot see the disk, the hook answers its questions and takes the snapshots."""

import os
import shlex
import subprocess

import pytest

from interlock.agents.settings.layout import HOOK_COMMAND
from interlock.disk.snapshots import Snapshots
from tests.support import calls
from tests.support.hooks import Hook, held, needs_git, pending, repository, shell_event
from tests.support.server import INTERLOCK, Server, until

pytestmark = needs_git


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("elsewhere"), "--shared-disk=false") as running:
        yield running


class Machine:
    """The agent's machine, with a state folder that is not the server's."""

    def __init__(self, server, folder, session_id):
        self.project, self.state, self.session_id = (
            repository(folder / "project"),
            folder / "state",
            session_id,
        )
        self.env = server.env | {"HOME": str(folder), "INTERLOCK_STATE_DIR": str(self.state)}

    def hook(self, event, *flags):
        return Hook(self.env, shlex.join([*HOOK_COMMAND, "claude", *flags]), event)

    def ask(self, command, *flags):
        return self.hook(shell_event("claude", self.session_id, command, str(self.project)), *flags)

    def undo(self):
        subprocess.run([INTERLOCK, "undo", "--yes"], env=self.env, cwd=self.project, check=True)


@pytest.fixture
def machine(server, tmp_path, session_id):
    return Machine(server, tmp_path, session_id)


def test_a_reset_passes_only_while_it_would_lose_nothing(machine, server, session_id):
    assert machine.ask("git reset --hard", "--wait", "0").passed()
    (machine.project / "app.py").write_text("edited\n")
    assert "git.destructive-reset" in machine.ask("git reset --hard", "--wait", "0").denial("claude")
    assert "app.py" in str(pending(server, session_id))


def test_a_delete_is_saved_on_the_agents_machine_and_its_undo_is_logged(machine, server, session_id):
    notes = machine.project / "notes.txt"
    notes.write_text("mine\n")
    assert machine.ask("rm notes.txt").passed()
    notes.unlink()
    machine.undo()
    assert notes.read_text() == "mine\n"
    assert not Snapshots(server.state_dir).list()

    start = {"hook_event_name": "SessionStart", "session_id": session_id, "cwd": str(machine.project)}
    assert machine.hook(start).finish().status == 0
    assert not Snapshots(machine.state).unlogged_undos()
    assert calls.sql(server.database, "SELECT count(*) FROM decisions WHERE kind = 'undo'") == [(1,)]


def test_a_name_that_is_not_utf_8_is_saved_like_any_other(machine):
    odd = machine.project / os.fsdecode(b"caf\xe9.txt")
    odd.write_text("mine\n")
    assert machine.ask("rm *.txt").passed()
    odd.unlink()
    machine.undo()
    assert odd.read_text() == "mine\n"


def test_a_snapshot_that_fails_holds_the_call(machine):
    (machine.project / "notes.txt").write_text("mine\n")
    machine.state.write_text("not a folder")
    assert "fs.unsaved-work" in machine.ask("rm notes.txt", "--wait", "0").denial("claude")


def test_the_disk_is_read_again_after_a_wait(machine, server, session_id):
    (machine.project / "app.py").write_text("edited\n")
    run = machine.ask("git reset --hard")
    first = held(server, session_id)
    (machine.project / "more.py").write_text("new\n")
    subprocess.run(["git", "-C", machine.project, "add", "more.py"], check=True)
    calls.answer(server, first, "approve")
    (second,) = until(lambda: [prompt for prompt in pending(server, session_id) if prompt.id != first])
    assert "more.py" in str(second)
    assert not Snapshots(machine.state).list()

    calls.answer(server, second.id, "approve")
    assert run.passed()
    assert len(Snapshots(machine.state).list()) == 1


def test_an_approval_asked_in_advance_serves_the_hook(machine, server, session_id):
    calls.grant(server, session_id, cwd=str(machine.project))
    assert machine.ask(calls.FORCE_PUSH, "--wait", "0").passed()
