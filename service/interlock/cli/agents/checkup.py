"""The links between an agent and its human, tested one at a time."""

import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from interlock.cli.agents import probe
from interlock.cli.agents.catalog import HOOK, HOOK_COMMAND, Agent, Entry, Target
from interlock.cli.agents.documents import JsonDocument, TomlDocument
from interlock.cli.remote import as_agent
from interlock_hook import AGENT_TIMEOUTS, MARGIN

_WAIT = re.compile(r"--wait (\d+(?:\.\d+)?)")


class Check(NamedTuple):
    link: str
    problem: str | None = None


def check_server(target: Target) -> Iterator[Check]:
    yield Check(f"the server decides hook events at {target.http}", probe.server_problem(target.http))
    try:
        with as_agent(target.grpc) as client:
            client.list_gates()
        problem = None
    except click.ClickException as error:
        problem = error.message
    yield Check(f"the server answers gRPC at {target.grpc}", problem)


def check_agent(agent: Agent, project: Path | None) -> Iterator[Check]:
    """Yield nothing if Interlock is not in these settings."""
    hooks_file, mcp_file = agent.files(project)
    again = f"run `interlock install {agent.name}{' --project' if project else ''}`"
    try:
        hooks = JsonDocument(hooks_file, [])
    except click.ClickException as error:
        if hooks_file.is_file() and b"interlock-hook" in hooks_file.read_bytes():
            yield Check(f"{agent.title} can read its settings", _reason(error))
        return
    handlers = list(hooks.handlers(agent))
    if not handlers:
        return
    settings = hooks.read()
    gates = [(keys, handler) for keys, handler in handlers if keys[1] == agent.gate]
    problem = None if gates else f"it has no {agent.gate} entry; {again}"
    if _hooks_are_off(settings, mcp_file):
        problem = "the agent's settings turn hooks off"
    yield Check(f"{agent.title} has the hook in {hooks_file}", problem)
    for keys, handler in gates:
        matcher = settings["hooks"][agent.gate][keys[2]].get("matcher")
        problem = _entry_problem(agent, handler, matcher)
        yield Check(f"{agent.title} sends it shell commands, and waits", problem and f"{problem}; {again}")
        command = handler[agent.command_key]
        if project and not _is_this_installation(command):
            problem = f"it is not this installation's, and a repository's command is not run; {again}"
        else:
            problem = probe.hook_problem(command)
        yield Check(f"{agent.title}'s hook passes and blocks", problem)
    problem = _mcp_problem(mcp_file)
    yield Check(f"{agent.title} has the tools in {mcp_file}", problem and f"{problem}; {again}")


def _is_this_installation(command: str) -> bool:
    command = command.removesuffix(" || exit 2")
    words = shlex.split(command)
    return shlex.join(words) == command and (words[:3] == HOOK_COMMAND or words[0] == HOOK.name)


def _hooks_are_off(settings: Entry, mcp_file: Path) -> bool:
    switches = settings.get("hooksConfig")
    if settings.get("disableAllHooks") or (isinstance(switches, dict) and switches.get("enabled") is False):
        return True
    try:
        features = tomllib.loads(mcp_file.read_text("utf-8-sig"))["features"]
        return False in (features.get("hooks"), features.get("codex_hooks"))
    except (OSError, ValueError, KeyError, AttributeError):
        return False  # Only Codex has this file, and `_mcp_problem` reports one that is broken.


def _entry_problem(agent: Agent, handler: Entry, matcher: object) -> str | None:
    try:
        if matcher not in (None, "", "*") and not re.search(str(matcher), agent.shell_tool):
            return f"its matcher leaves out the tool `{agent.shell_tool}`"
    except re.error:
        return "its matcher is not a regular expression"
    default = AGENT_TIMEOUTS[agent.name]
    timeout = handler.get(agent.timeout_key, default * agent.ticks_per_second)
    wait = float(found[1]) if (found := _WAIT.search(handler[agent.command_key])) else default - MARGIN
    if not isinstance(timeout, int | float) or timeout / agent.ticks_per_second < wait + MARGIN:
        return f"the agent would give up and run a held command before the hook denies it at {wait:g} s"
    return None


def _mcp_problem(file: Path) -> str | None:
    try:
        settings = (TomlDocument if file.suffix == ".toml" else JsonDocument)(file, []).read()
        program = str(
            settings["mcp_servers" if file.suffix == ".toml" else "mcpServers"]["interlock"]["command"]
        )
    except click.ClickException as error:
        return _reason(error)
    except (KeyError, TypeError):
        return "no MCP server is named `interlock`"
    return None if shutil.which(program) else f"its program, {program}, is missing"


def _reason(error: click.ClickException) -> str:
    return error.message.removesuffix(". Nothing was changed")
