"""Trying the hook as an agent would run it."""

import json
import os
import shlex
import subprocess

from interlock.cli.agents.catalog import HOOK_COMMAND

_ORDINARY = "true"
_ALWAYS_DENIED = "interlock stop"
_PATIENCE = 30


def server_problem(http: str) -> str | None:
    """What keeps a hook from getting decisions at this address, if anything does."""
    return hook_problem(shlex.join([*HOOK_COMMAND, "claude", "--http", http]))


def hook_problem(command: str) -> str | None:
    """Run a hook's command on one ordinary and one forbidden command. The server records neither."""
    try:
        ordinary = _run(command, _ORDINARY)
        if ordinary.returncode or "deny" in ordinary.stdout:
            said = ordinary.stderr.strip().removeprefix(
                "Interlock gave no decision, so the command is blocked: "
            )
            return said.replace("Ask the user to s", "S").partition(", or to run")[0] or "it blocks `true`"
        return None if "deny" in _run(command, _ALWAYS_DENIED).stdout else "it lets a denied command through"
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {_PATIENCE} seconds"


def _run(command: str, shell_command: str) -> subprocess.CompletedProcess[str]:
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "interlock-doctor",
        "cwd": os.getcwd(),
        "tool_name": "Bash",
        "tool_input": {"command": shell_command},
        "interlock_probe": True,
    }
    return subprocess.run(
        command, shell=True, input=json.dumps(event), capture_output=True, text=True, timeout=_PATIENCE
    )
