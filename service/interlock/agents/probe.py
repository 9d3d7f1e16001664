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
_ADVICE_TO_RUN_DOCTOR = re.compile(r"(?:, or|\. Ask the user) to run `interlock doctor`.*", re.DOTALL)


def server_problem(http: str) -> str | None:
    """What keeps a hook from getting decisions at this address, if anything does."""
    return hook_problem(*_bare_hook(http))


def server_reads_tools(http: str) -> bool:
    """Version 0.1 has no opinion on a tool that it does not know, even one that carries a command."""
    return bool(_refusal(_bare_hook(http)[1], "a_new_terminal", _ALWAYS_DENIED))


def hook_problem(agent: Agent, command: str) -> str | None:
    """Run a hook's command on one ordinary and one forbidden command."""
    shell_tool = next(iter(agent.shell_tools))
    if refusal := _refusal(command, shell_tool, _ORDINARY):
        return _for_the_user(refusal)
    return None if _refusal(command, shell_tool, _ALWAYS_DENIED) else "it lets a denied command through"


def _bare_hook(http: str) -> tuple[Agent, str]:
    """An agent, any will do, and its hook's command."""
    agent = next(agent for agent in agents.every_agent() if agent.layout)
    return agent, shlex.join([*HOOK_COMMAND, agent.name, "--http", http])


def _refusal(command: str, tool: str, shell_command: str) -> str:
    """What the hook said, if it did anything but let the call pass."""
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "interlock-doctor",
        "cwd": os.getcwd(),
        "tool_name": tool,
        "tool_input": {"command": shell_command},
        PROBE_FIELD: True,
    }
    try:
        run = subprocess.run(
            command,
            shell=True,
            input=json.dumps(event),
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {_TIMEOUT_SECONDS} seconds"
    if run.returncode or re.search(r'"(deny|block)"', run.stdout):
        return run.stderr.strip() or run.stdout.strip() or f"it exits with status {run.returncode}"
    return ""


def _for_the_user(refusal: str) -> str:
    """The hook speaks to a model, and tells it to have the user run this very check."""
    reason = refusal.rpartition(f"{NO_DECISION}: ")[2]
    return _ADVICE_TO_RUN_DOCTOR.sub("", reason).replace("Ask the user to", "Please")
