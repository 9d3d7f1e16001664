"""Runs inside the image, for `try-image`: start the server as the image would, and use it."""

import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from interlock_client import AckOption, Client, Reviewer
from interlock_client.v1 import gates_pb2, hosts_pb2, prompts_pb2, sessions_pb2

SESSION = "trial"
WORKSPACE = Path("/workspace")
PUSH = "git push --force origin main"


def check(what: str, found: object, expected: object = True) -> None:
    if found != expected:
        sys.exit(f"FAILED {what}: {found!r} is not {expected!r}")
    print(f"ok  {what}", flush=True)


def is_healthy() -> bool:
    return subprocess.run(["interlock", "health"], capture_output=True).returncode == 0


@contextmanager
def serving() -> Iterator[None]:
    server = subprocess.Popen(["interlock", "serve", "--log-level=warning"], stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 60
        while not is_healthy() and server.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        check("the health check passes", is_healthy())
        yield
    finally:
        server.terminate()
    check("SIGTERM stops the server cleanly", server.wait(), 0)


def call_rpcs(agent: Client, reviewer: Reviewer) -> None:
    def answer(prompt_id: str, choice: str = "approve") -> None:
        reviewer.answer(prompt_id, choice)

    check("ClassifyCommand", agent.classify(PUSH).verdict, gates_pb2.VERDICT_NEEDS_APPROVAL)
    long_text = agent.classify("make $TARGET\n" * 5_000 + PUSH)
    check("ClassifyCommand, in the helper process", long_text.verdict, gates_pb2.VERDICT_NEEDS_APPROVAL)
    approval = agent.request_approval(
        SESSION, PUSH, gate="git.force-push", why="a trial", wait_for_reviewer=True, on_pending=answer
    )
    check("RequestApproval", approval.state, prompts_pb2.PROMPT_STATE_APPROVED)
    options = [AckOption(id="yes", label="Yes")]
    ack = agent.await_user_ack(SESSION, "Go on?", options, on_pending=lambda id_: answer(id_, "yes"))
    check("AwaitUserAck", ack.choice, "yes")
    gate = next(gate.id for gate in agent.list_gates().gates if gate.tier == gates_pb2.TIER_SOFT)
    recorded = agent.record_departure(
        SESSION, gate, chosen="skip it", why="a trial", cost_if_wrong="none", scope=sessions_pb2.SCOPE_ONCE
    )
    check("RecordDeparture", recorded.departure.gate, gate)
    sender = hosts_pb2.Sender(replyable=True, origin=hosts_pb2.ORIGIN_PI_SESSION)
    check("ResolveResumeMode", agent.resolve_resume_mode(sender).mode, hosts_pb2.RESUME_MODE_ASYNC)


def use_workspace(agent: Client) -> None:
    """The server sees the mounted folder, and no other."""
    git = ["git", "-C", str(WORKSPACE), "-c", "user.name=trial", "-c", "user.email=trial@example.invalid"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "--message=start"], check=True)
    notes, cwd = WORKSPACE / "notes.txt", str(WORKSPACE)
    check("a reset that loses nothing passes", agent.authorize(SESSION, "git reset --hard", cwd=cwd).allowed)
    notes.write_text("a day's work")
    check("a delete is saved first", bool(agent.authorize(SESSION, "rm notes.txt", cwd=cwd).snapshot_id))
    notes.unlink()
    subprocess.run(["interlock", "undo", "--yes"], cwd=WORKSPACE, check=True, stdout=subprocess.DEVNULL)
    check("undo brings the file back", notes.read_text(), "a day's work")
    check(
        "another folder is not looked at", agent.authorize(SESSION, "rm passwd", cwd="/etc").snapshot_id, ""
    )


def main() -> None:
    print(f"Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version}")
    check("the user is not root", os.getuid(), 10001)
    check("the root file system is read-only", bool(os.statvfs("/").f_flag & os.ST_RDONLY))
    with serving(), Client() as agent, Reviewer() as reviewer:
        call_rpcs(agent, reviewer)
        use_workspace(agent)
    check("the health check fails with no server", is_healthy(), False)
    with serving(), Client() as agent:
        check("the approval outlives the server", agent.authorize(SESSION, PUSH).allowed)
        check("it is spent once", agent.authorize(SESSION, PUSH).allowed, False)


if __name__ == "__main__":
    main()
