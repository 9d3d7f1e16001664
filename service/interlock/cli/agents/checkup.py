"""The links between an agent and its human, tested one at a time."""

import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import click

from interlock.cli.agents import probe
from interlock.cli.agents.catalog import HOOK, HOOK_COMMAND, Agent, Entry, Target, project_root
from interlock.cli.agents.documents import JsonDocument, TomlDocument
from interlock.cli.agents.jsontext import Keys
from interlock.cli.daemon import Daemon
from interlock.cli.policy_files import read_policy
from interlock.cli.remote import as_agent
from interlock_hook import AGENT_TIMEOUTS, MARGIN

_WAIT = re.compile(r"--wait (\d+(?:\.\d+)?)")


class Check(NamedTuple):
    link: str
    problem: str | None = None


def check_server(target: Target) -> Iterator[Check]:
    yield Check(f"the server decides hook events at {target.http}", probe.server_problem(target.http))
    yield Check(f"the server answers gRPC at {target.grpc}", _grpc_problem(target.grpc))
    if file := Daemon(target.state_dir).policy_file:
        try:
            read_policy(file)
            problem = None
        except click.ClickException as error:
            problem = f"the server cannot start again with it: {error.message}"
        yield Check(f"the policy in {file} loads", problem)


def _grpc_problem(address: str) -> str | None:
    try:
        with as_agent(address) as client:
            client.list_gates()
    except click.ClickException as error:
        return error.message
    return None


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
    missing = sorted({agent.gate, agent.start} - {keys[1] for keys, _ in handlers})
    problem = f"it has no {' or '.join(missing)} entry; {again}" if missing else None
    in_project = agent.files(project_root())[0]
    for file in (hooks_file, in_project, in_project.with_name("settings.local.json")):
        with suppress(click.ClickException):
            problem = f"{file} turns hooks off" if _hooks_are_off(JsonDocument(file, []).read()) else problem
    yield Check(f"{agent.title} has the hook in {hooks_file}", problem)
    for keys, handler in gates:
        matcher = settings["hooks"][agent.gate][keys[2]].get("matcher")
        problem = _entry_problem(agent, handler, matcher)
        yield Check(f"{agent.title} sends it shell commands, and waits", problem and f"{problem}; {again}")
        if agent.name == "codex":
            yield Check("Codex trusts the hook", _codex_problem(agent.files(None)[1], hooks_file, keys))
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


def _hooks_are_off(settings: Entry) -> bool:
    return _within(settings, "hooksConfig", "enabled") is False or bool(settings.get("disableAllHooks"))


def _codex_problem(config_file: Path, hooks_file: Path, keys: Keys) -> str | None:
    """Codex skips, in silence, a hook that the user has not trusted."""
    try:
        config = TomlDocument(config_file, []).read()
    except click.ClickException as error:
        return _reason(error)
    if False in (_within(config, "features", name) for name in ("hooks", "codex_hooks")):
        return f"{config_file} turns hooks off"
    for path in (hooks_file, hooks_file.resolve()):
        state = ("hooks", "state", f"{path}:pre_tool_use:{keys[2]}:{keys[-1]}")
        if _within(config, *state, "trusted_hash") and _within(config, *state, "enabled") is not False:
            return None
    return "it is not trusted, so Codex skips it; start Codex and run /hooks"


def _within(table: object, *keys: str) -> object:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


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
        entry = settings["mcp_servers" if file.suffix == ".toml" else "mcpServers"]["interlock"]
        program, args = str(entry["command"]), list(entry.get("args", ()))
    except click.ClickException as error:
        return _reason(error)
    except (KeyError, TypeError):
        return "no MCP server is named `interlock`"
    if not shutil.which(program):
        return f"its program, {program}, is missing"
    addresses = (str(value) for flag, value in pairwise(args) if flag == "--address")
    return next(map(_grpc_problem, addresses), None)


def _reason(error: click.ClickException) -> str:
    return error.message.removesuffix(". Nothing was changed")
