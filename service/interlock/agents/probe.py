"""Trying the hook as an agent would run it."""

import json
import os
import re
import shlex
import subprocess

from interlock import agents
from interlock.agents.agent import Agent
from interlock.agents.offline import NO_DECISION
from interlock.agents.settings.layout import HOOK_COMMAND

PROBE_FIELD = "interlock_probe"
"""An event with this field is refused if it would be held, and leaves no record."""

_ORDINARY = "true"
_ALWAYS_DENIED = "interlock stop"
_TIMEOUT_SECONDS = 30


def server_problem(http: str) -> str | None:
    """What keeps a hook from getting decisions at this address, if anything does."""
    agent = next(agent for agent in agents.every_agent() if agent.layout)
    return hook_problem(agent, shlex.join([*HOOK_COMMAND, agent.name, "--http", http]))


def hook_problem(agent: Agent, command: str) -> str | None:
    """Run a hook's command on one ordinary and one forbidden command."""
    try:
        if refusal := _refusal(agent, command, _ORDINARY):
            return _for_the_user(refusal)
        return None if _refusal(agent, command, _ALWAYS_DENIED) else "it lets a denied command through"
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {_TIMEOUT_SECONDS} seconds"


def _refusal(agent: Agent, command: str, shell_command: str) -> str:
    """What the hook said, if it did anything but let the command pass."""
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "interlock-doctor",
        "cwd": os.getcwd(),
        "tool_name": next(iter(agent.shell_tools)),
        "tool_input": {"command": shell_command},
        PROBE_FIELD: True,
    }
    run = subprocess.run(
        command, shell=True, input=json.dumps(event), capture_output=True, text=True, timeout=_TIMEOUT_SECONDS
    )
    if run.returncode or re.search(r'"(deny|block)"', run.stdout):
        return run.stderr.strip() or run.stdout.strip() or f"it exits with status {run.returncode}"
    return ""


def _for_the_user(refusal: str) -> str:
    """The hook speaks to a model, and tells it to have the user run this very check."""
    reason = refusal.rpartition(f"{NO_DECISION}: ")[2]
    return reason.replace("Ask the user to start", "Start").partition(", or to run")[0]
