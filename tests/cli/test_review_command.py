"""`interlock review`, on a real terminal and on a pipe."""

import os
import pty
import select
import subprocess

import pytest

from interlock_client.v1 import prompts_pb2 as pb
from tests.support import agents, calls
from tests.support.server import INTERLOCK, clean_environment, until


class Terminal:
    def __init__(self, server, session_id):
        self._screen, device = pty.openpty()
        self.unread = self.shown = ""
        env = server.env | {"TERM": "dumb", "COLUMNS": "200"}
        command = [INTERLOCK, "review", f"--session={session_id}"]
        self.process = subprocess.Popen(command, stdin=device, stdout=device, stderr=device, env=env)
        os.close(device)

    def expect(self, text):
        def appears():
            while select.select([self._screen], [], [], 0)[0] and text not in self.unread:
                more = os.read(self._screen, 65_536).decode(errors="replace")
                self.unread, self.shown = self.unread + more, self.shown + more
            return text in self.unread

        until(appears, f"`{text}`")
        self.unread = self.unread.partition(text)[2]

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._screen)


@pytest.fixture
def terminal(shared_server, session_id):
    terminal = Terminal(shared_server, session_id)
    terminal.expect("Nothing is pending")
    yield terminal
    terminal.close()


def test_only_a_plain_yes_approves(shared_server, session_id, terminal):
    stream = calls.authorize(shared_server, session_id, cwd="/project")
    for line in ("", "yes but not now", "1"):
        terminal.expect("or s to skip: ")
        terminal.type(f"{line}\n")
    terminal.expect("or s to skip: ")
    assert not calls.decisions(shared_server, session_id)

    next(calls.request_approval(shared_server, session_id, cwd="/project", why="rebased"))
    terminal.expect("reason is now: rebased")

    terminal.type("y: mind the tags\n")

    result = calls.last(stream)
    assert (result.allowed, result.comment) == (True, "mind the tags")
    assert all(
        text in terminal.shown for text in (calls.FORCE_PUSH, "git.force-push", "/project", session_id)
    )
    terminal.expect("approved by")
    terminal.type("\x04")
    assert terminal.process.wait(60) == 0


def test_a_yes_meant_for_a_card_that_vanished_does_not_approve_the_next(shared_server, session_id, terminal):
    first = calls.decide(shared_server, session_id)
    second = calls.authorize(shared_server, session_id, "git reset --hard")
    next(second)
    terminal.expect("or s to skip: ")
    calls.cancel(shared_server, first.prompt_id)
    terminal.expect("Press Enter")

    terminal.type("y\n")

    terminal.expect("git reset --hard")
    terminal.expect("or s to skip: ")
    terminal.type("n\n")
    assert calls.last(second).state == pb.PROMPT_STATE_DECLINED


def test_an_ack_is_answered_by_number_and_hostile_text_stays_text(shared_server, session_id, terminal):
    stream = calls.ack(shared_server, session_id, prompt="\x1b[2J[red]hi[/red] \u202e :smile:")
    terminal.expect(r"\x1b[2J[red]hi[/red] \u202e :smile:")
    terminal.expect("or s to skip: ")
    terminal.type("2\n")
    assert calls.last(stream).choice == "failed"


def test_it_lists_and_answers_with_no_terminal(shared_server, session_id):
    first, second = (calls.decide(shared_server, session_id, f"git push -f origin {name}") for name in "ab")
    listing = shared_server.cli("review", "--list", f"--session={session_id}").stdout
    assert first.prompt_id in listing
    assert second.prompt_id in listing

    assert (
        shared_server.cli("review", f"--session={session_id}", input="\ufeff\r\ns\r\nn\r\n").returncode == 0
    )
    assert "approved" in shared_server.cli("review", first.prompt_id, "approve").stdout

    late = shared_server.cli("review", second.prompt_id, "approve")
    assert (late.returncode, "already ended (declined)" in late.stderr) == (1, True)


def test_a_wrong_token_is_explained(shared_server):
    result = shared_server.cli(
        "review", env=shared_server.env | {"INTERLOCK_REVIEWER_TOKEN": "wrong"}, input=""
    )
    assert (result.returncode, "INTERLOCK_REVIEWER_TOKEN" in result.stderr) == (1, True)


def test_a_standing_approval_is_given_listed_and_revoked(shared_server, session_id, terminal):
    push, where = "git push --force-with-lease origin retries", {"cwd": f"/src/{session_id}"}
    wait = agents.run(shared_server, session_id, push, agent="claude", **where)
    terminal.expect(f"claude in {session_id}")
    terminal.expect("Approve for this project: ")
    terminal.expect("or s to skip: ")
    terminal.type("project\n")
    terminal.expect("for this project")
    assert wait.result().allowed
    assert calls.decide(shared_server, f"{session_id}-2", push, **where).allowed

    listing = shared_server.cli("standing", "--project", session_id).stdout
    assert all(text in listing for text in (wait.id, "retries", "2 times"))
    assert shared_server.cli("standing", "--revoke", wait.id).returncode == 0
    assert not calls.decide(shared_server, session_id, push, **where).allowed


def test_beside_the_server_it_needs_no_token_and_no_address(start_server):
    server = start_server(reviewer_token=None)
    server.cli("token", "new", "second", "--role", "reviewer")
    bare = clean_environment(server.folder) | {"INTERLOCK_STATE_DIR": str(server.state_dir)}
    for flags, name in (([], "reviewer"), (["--as", "second"], "second")):
        wait = agents.run(server, name)
        result = server.cli("review", wait.id, "approve", *flags, env=bare)
        assert result.stdout == f"{wait.id}: approved by {name}\n", result.stderr
        assert wait.result().allowed
    assert calls.sql(server.database, "SELECT * FROM sign_ins WHERE kind = 'browser'") == []
