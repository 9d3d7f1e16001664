"""Where each agent keeps its settings, and what Interlock's entries there look like."""

import os
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import interlock
from interlock_hook import DEFAULT_ADDRESS

DEFAULT_GRPC = "127.0.0.1:7411"
HOOK = Path(interlock.__file__).with_name("bin") / "interlock-hook"
HOOK_COMMAND = [sys.executable, "-IS", str(HOOK)]

_WAIT = 930
"""Seconds. The hook outlasts a prompt's usual 15 minutes, and the agent outlasts the hook."""
_AGENT_TIMEOUT = 960
_OTHER_TIMEOUT = 30
_STATUS = "Interlock is checking (if this lasts, answer it with `interlock inbox`)"
_CLIENT_VARIABLES = ("AGENT_TOKEN", "TLS", "TLS_CA", "TLS_CLIENT_CERT", "TLS_CLIENT_KEY")

Entry = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Target:
    """The server that the entries are to reach."""

    state_dir: Path
    http: str = DEFAULT_ADDRESS
    grpc: str = DEFAULT_GRPC
    autostart: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Agent:
    name: str
    title: str
    folder: str
    """Of its settings, under the user's home and, for most, under a project."""
    home_variable: str = ""
    """Moves the user's folder."""
    hooks_file: str
    mcp_file: str
    gate: str
    start: str
    others: tuple[str, ...]
    """The events for the user's prompts and the session's end."""
    matcher: str = ""
    shell_tool: str = "Bash"
    is_grouped: bool = True
    """Whether an event lists groups of handlers, as opposed to handlers."""
    command_key: str = "command"
    timeout_key: str = "timeout"
    ticks_per_second: int = 1
    every_handler: Entry = field(default_factory=lambda: {"type": "command"})
    gate_handler: Entry = field(default_factory=dict)
    top_level: Entry = field(default_factory=dict)
    mcp_server: Entry = field(default_factory=dict)
    variable_reference: str = "${%s}"
    advice: str = ""

    def files(self, project: Path | None) -> tuple[Path, Path]:
        """The file for hooks, and the one for MCP servers."""
        moved = os.environ.get(self.home_variable)
        folder = (project or Path.home()) / self.folder
        if moved and not project:
            folder = Path(moved).absolute() / (self.folder if self.name == "gemini" else "")
        if self.name == "copilot" and project:
            return project / ".github" / self.hooks_file, project / ".github" / "mcp.json"
        if self.name == "claude" and (project or not moved):
            return folder / self.hooks_file, folder.parent / (".mcp.json" if project else self.mcp_file)
        return folder / self.hooks_file, folder / self.mcp_file

    def hook_entries(self, target: Target, scope: str) -> dict[str, Entry]:
        """By event."""
        words = [*HOOK_COMMAND, self.name]
        if target.http != DEFAULT_ADDRESS:
            words += ["--http", target.http]
        starting = ["--start", str(target.state_dir)] if target.autostart else []
        # The shell's `||` covers a Python that has gone missing, which most agents would forgive.
        guard = f"{shlex.join([*words, '--entry', scope, '--wait', str(_WAIT)])} || exit 2"
        matcher = {"matcher": self.matcher} if self.matcher else {}
        return {
            self.gate: self._entry(guard, _AGENT_TIMEOUT, self.gate_handler, matcher),
            self.start: self._entry(shlex.join(words + starting), _OTHER_TIMEOUT, {}, {}),
            **{event: self._entry(shlex.join(words), _OTHER_TIMEOUT, {}, {}) for event in self.others},
        }

    def mcp_entry(self, target: Target) -> Entry:
        address = [] if target.grpc == DEFAULT_GRPC else ["--address", target.grpc]
        entry: Entry = {"command": sys.executable, "args": ["-P", "-m", "interlock.cli", "mcp", *address]}
        # Most agents hide the environment from MCP servers. These are passed by name, never by value.
        names = [name for part in _CLIENT_VARIABLES if os.environ.get(name := f"INTERLOCK_{part}")]
        if names and self.name == "codex":
            entry["env_vars"] = names
        elif names:
            entry["env"] = {name: self.variable_reference % name for name in names}
        return self.mcp_server | entry

    def _entry(self, command: str, seconds: int, extras: Entry, matcher: Entry) -> Entry:
        timeout = seconds * self.ticks_per_second
        handler = {**self.every_handler, self.command_key: command, self.timeout_key: timeout, **extras}
        return matcher | ({"hooks": [handler]} if self.is_grouped else handler)


_ALL = (
    Agent(
        name="claude",
        title="Claude Code",
        folder=".claude",
        home_variable="CLAUDE_CONFIG_DIR",
        hooks_file="settings.json",
        mcp_file=".claude.json",
        gate="PreToolUse",
        start="SessionStart",
        others=("UserPromptSubmit", "SessionEnd"),
        matcher="Bash|PowerShell|Monitor",
        gate_handler={"onFailure": "block", "statusMessage": _STATUS},
        mcp_server={"type": "stdio"},
    ),
    Agent(
        name="codex",
        title="Codex",
        folder=".codex",
        home_variable="CODEX_HOME",
        hooks_file="hooks.json",
        mcp_file="config.toml",
        gate="PreToolUse",
        start="SessionStart",
        others=("UserPromptSubmit",),
        matcher="^Bash$",
        gate_handler={"statusMessage": _STATUS},
        advice="Nothing is guarded until you trust the hooks: start Codex and run /hooks.",
    ),
    Agent(
        name="gemini",
        title="Gemini CLI",
        folder=".gemini",
        home_variable="GEMINI_CLI_HOME",
        hooks_file="settings.json",
        mcp_file="settings.json",
        gate="BeforeTool",
        start="SessionStart",
        others=("BeforeAgent", "SessionEnd"),
        matcher="^run_shell_command$",
        shell_tool="run_shell_command",
        ticks_per_second=1000,
        every_handler={"name": "interlock", "type": "command"},
        gate_handler={"name": _STATUS},  # It shows a running hook's name.
        advice="Gemini CLI runs hooks only in folders that you have trusted.",
    ),
    Agent(
        name="copilot",
        title="Copilot CLI",
        folder=".copilot",
        home_variable="COPILOT_HOME",
        hooks_file="hooks/interlock.json",
        mcp_file="mcp-config.json",
        gate="preToolUse",
        start="sessionStart",
        others=("userPromptTransformed",),
        matcher="bash|powershell",
        shell_tool="bash",
        is_grouped=False,
        command_key="bash",
        timeout_key="timeoutSec",
        top_level={"version": 1},
        mcp_server={"type": "local", "tools": ["*"]},
    ),
    Agent(
        name="cursor",
        title="Cursor",
        folder=".cursor",
        hooks_file="hooks.json",
        mcp_file="mcp.json",
        gate="beforeShellExecution",
        start="sessionStart",
        others=("sessionEnd",),
        is_grouped=False,
        every_handler={},
        gate_handler={"failClosed": True},
        top_level={"version": 1},
        variable_reference="${env:%s}",
        advice="Cursor's hooks cannot abstain, so Interlock answers `allow` to an ordinary command.",
    ),
)
AGENTS = {agent.name: agent for agent in _ALL}


def project_root() -> Path:
    """The top of the repository that holds the current folder, or else that folder."""
    here = Path.cwd()
    return next((f for f in (here, *here.parents) if f != Path.home() and (f / ".git").exists()), here)
