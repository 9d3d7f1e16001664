"""The links between an agent's settings and the server, tested one at a time."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from interlock.agents import probe
from interlock.agents.agent import Agent
from interlock.agents.events import EventKind
from interlock.agents.installer import project_root
from interlock.agents.settings.documents import SettingsError
from interlock.agents.settings.entries import installed_hooks
from interlock.agents.settings.layout import HOOK, HOOK_COMMAND, OR_BLOCK, SERVER_NAME, InstalledHook, Layout

_WAIT = re.compile(r"--wait (\d+(?:\.\d+)?)")
_EVERY_TOOL = (None, "", "*", ".*")


class Check(NamedTuple):
    link: str
    problem: str | None = None
    is_warning: bool = False
    """Whether all still works. `link` then states what the user should know."""


class AgentCheckup:
    """Of one agent's settings for the user or, given a project, for that."""

    def __init__(self, agent: Agent, layout: Layout, project: Path | None) -> None:
        self._agent = agent
        self._layout = layout
        self._project = project
        self._files = layout.files(project)
        self._install = f"run `interlock install {agent.name}{' --project' if project else ''}`"

    def checks(self, grpc_problem: Callable[[str], str | None]) -> Iterator[Check]:
        """There are none if Interlock is not in these settings."""
        title, file = self._agent.title, self._files.hooks
        try:
            hooks = list(installed_hooks(self._layout, self._layout.open(file)))
        except SettingsError as error:
            if file.is_file() and HOOK.name.encode() in file.read_bytes():
                yield Check(f"{title} can read its settings", error.reason)
            return
        if not hooks:
            return
        guards = [hook for hook in hooks if self._agent.events.get(hook.event) is EventKind.CALL]
        yield Check(f"{title} has the hook in {file}", self._to_mend(self._missing_entry(hooks)))
        for hook in guards:
            switches = self._layout.off_switches(project_root(), file, hook)
            yield Check(f"{title} has the hook switched on", "; ".join(dict.fromkeys(switches)) or None)
            yield Check(f"{title} sends it calls, and waits", self._to_mend(self._entry_problem(hook)))
            yield Check(f"{title}'s hook passes and blocks", self._run_problem(hook))
        if guards and (shortfall := self._shortfall(hooks, guards)):
            yield Check(f"{title}'s entries should be renewed", self._to_mend(shortfall), is_warning=True)
        problem = self._tools_problem(grpc_problem)
        yield Check(f"{title} has the tools in {self._files.tools}", self._to_mend(problem))

    def _to_mend(self, problem: str | None) -> str | None:
        return problem and f"{problem}; {self._install}"

    def _missing_entry(self, hooks: list[InstalledHook]) -> str | None:
        present = {self._agent.events.get(hook.event) for hook in hooks}
        for event, kind in self._agent.events.items():
            if kind in (EventKind.CALL, EventKind.START) and kind not in present:
                return f"it has no {event} entry"
        return None

    def _shortfall(self, hooks: list[InstalledHook], guards: list[InstalledHook]) -> str | None:
        """What entries that work, such as an earlier version's, still lack."""
        if all(hook.matcher not in _EVERY_TOOL for hook in guards):
            return "they guard only some tools, and the others can change files unseen"
        if missing := self._agent.events.keys() - {hook.event for hook in hooks}:
            return f"there is no {' or '.join(sorted(missing))} entry"
        return None

    def _entry_problem(self, hook: InstalledHook) -> str | None:
        shell_tool = next(iter(self._agent.shell_tools))
        try:
            if hook.matcher not in _EVERY_TOOL and not re.search(str(hook.matcher), shell_tool):
                return f"its matcher leaves out the tool `{shell_tool}`"
        except re.error:
            return "its matcher is not a regular expression"
        stated = _WAIT.search(self._layout.shell_line(hook.handler))
        wait = float(stated[1]) if stated else self._agent.default_wait
        timeout = hook.handler.get(self._layout.timeout_key)
        if timeout is None:
            seconds = self._agent.default_timeout
        else:
            seconds = self._layout.timeout_seconds(timeout) if isinstance(timeout, int | float) else 0
        if seconds < wait + Agent.WAIT_MARGIN_SECONDS:
            return f"the agent would give up and run a held call before the hook denies it at {wait:g} s"
        return None

    def _run_problem(self, hook: InstalledHook) -> str | None:
        command = hook.handler[self._layout.command_key]
        if self._project and not _runs_only_our_hook(command):
            return self._to_mend("it is not this installation's, and a repository's command is not run")
        return probe.hook_problem(self._agent, command)

    def _tools_problem(self, grpc_problem: Callable[[str], str | None]) -> str | None:
        try:
            server = self._layout.open(self._files.tools).at([self._layout.tools_key, SERVER_NAME])
        except SettingsError as error:
            return error.reason
        if not (isinstance(server, dict) and server.get("command")):
            return f"no MCP server is named `{SERVER_NAME}`"
        program, *arguments = _words(server["command"]) + _words(server.get("args", []))
        if not shutil.which(program):
            return f"its program, {program}, is missing"
        addresses = (value for flag, value in pairwise(arguments) if flag == "--address")
        return next(map(grpc_problem, addresses), None)


def _runs_only_our_hook(command: str) -> bool:
    command = command.removesuffix(OR_BLOCK)
    words = shlex.split(command)
    is_ours = words[: len(HOOK_COMMAND)] == HOOK_COMMAND or words[0] == HOOK.name
    return is_ours and shlex.join(words) == command


def _words(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else [str(value)]
