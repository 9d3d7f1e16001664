"""An agent whose shell stays in a folder that its events do not name."""

import subprocess

import pytest

from tests.support.hooks import Hook, needs_git, repository, shell_event, write_event

pytestmark = needs_git

WORK = "a day's work\n"


@pytest.fixture
def project(tmp_path):
    """An earlier call has left the shell in `api/v1`."""
    root = repository(tmp_path / "project")
    for name in ("api/v1/notes/today.txt", "api/v1/build/mine.txt", "api/plan.txt"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(WORK)
    return root


def run_and_undo(server, project, command, file):
    subprocess.run(command, shell=True, cwd=project / "api/v1", check=True)
    assert not file.exists() or file.read_text() != WORK
    server.cli("undo", "--yes", cwd=project)
    return file.read_text()


@pytest.mark.parametrize(
    ("agent", "command", "lost"),
    [
        ("hermes", "rm -r notes", "api/v1/notes/today.txt"),
        ("vscode", "rm -r notes", "api/v1/notes/today.txt"),
        ("hermes", "rm -r build", "api/v1/build/mine.txt"),
        ("hermes", "rm ../plan.txt", "api/plan.txt"),
        ("hermes", "echo > notes/today.txt", "api/v1/notes/today.txt"),
        ("hermes", "rm notes/*.txt", "api/v1/notes/today.txt"),
    ],
)
def test_what_a_relative_path_destroys_is_saved(shared_server, session_id, project, agent, command, lost):
    assert Hook(shared_server.env, [agent], shell_event(agent, session_id, command, str(project))).passed()
    assert run_and_undo(shared_server, project, command, project / lost) == WORK


def test_hermes_file_tools_follow_its_shell(shared_server, session_id, project):
    event = write_event("hermes", session_id, "notes/today.txt", "new", str(project))
    assert Hook(shared_server.env, ["hermes"], event).passed()
    file = project / "api/v1/notes/today.txt"
    assert run_and_undo(shared_server, project, "echo new > notes/today.txt", file) == WORK
