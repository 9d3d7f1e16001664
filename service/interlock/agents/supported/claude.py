"""Claude Code."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall, specific_reply
from interlock.agents.events import SILENCE, Event, EventKind, Payload, Reply, objects_in, within
from interlock.agents.settings.layout import (
    WAITING_STATUS,
    InstalledHook,
    Json,
    Layout,
    SettingsFiles,
    is_on,
    settings_folder,
)
from interlock.agents.transcript_files import json_lines
from interlock.model.requests import Dialect

_MANAGED_FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))


def _folder() -> Path:
    return settings_folder("CLAUDE_CONFIG_DIR", ".claude")


def project_settings(project: Path) -> list[Path]:
    return [project / ".claude/settings.json", project / ".claude/settings.local.json"]


class _Layout(Layout):
    off_variables = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")

    def files(self, project: Path | None) -> SettingsFiles:
        if project:
            return SettingsFiles(project / ".claude/settings.json", project / ".mcp.json")
        beside = _folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        return SettingsFiles(_folder() / "settings.json", beside / ".claude.json")

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        extras = {"onFailure": "block", "statusMessage": WAITING_STATUS} if kind is EventKind.CALL else {}
        return super().handler(event, kind, basics) | extras

    def tools_server(self, words: list[str], variables: list[str]) -> Json:
        return {"type": "stdio"} | super().tools_server(words, variables)

    def off_switches(self, project: Path, hooks_file: Path, hook: InstalledHook) -> Iterator[str]:
        yield from super().off_switches(project, hooks_file, hook)
        patterns = ("managed-settings.json", "managed-settings.d/*.json")
        managed = [file for folder in _MANAGED_FOLDERS for name in patterns for file in folder.glob(name)]
        for file in (_folder() / "settings.json", *project_settings(project), *managed):
            sets_variable = any(is_on(self.setting(file, "env", name)) for name in self.off_variables)
            if sets_variable or self.setting(file, "disableAllHooks"):
                yield f"{file} turns hooks off"
            elif file in managed and self.setting(file, "allowManagedHooksOnly"):
                yield f"{file} turns off all hooks but its own"
        if hook.handler.get("async") or hook.handler.get("if"):
            yield "its `async` or `if` setting lets calls go on without it"


class Claude(Agent):
    name = "claude"
    title = "Claude Code"
    layout = _Layout()
    default_timeout = 600
    shell_tools: Mapping[str, Dialect | None] = {
        "Bash": None,
        "Monitor": None,
        "PowerShell": Dialect.POWERSHELL,
    }
    project_variable = "CLAUDE_PROJECT_DIR"

    def is_shell(self, tool: str, arguments: Payload) -> bool:
        if tool == "Monitor":  # It watches either a command or a socket.
            return "command" in arguments
        return super().is_shell(tool, arguments)

    def replaces_session(self, event: Event) -> bool:
        return event.payload.get("source") == "clear"

    def approved(self, event: Event, comment: str) -> Reply:
        return specific_reply("PreToolUse", additionalContext=comment) if comment else SILENCE

    def transcript_files(self) -> Iterable[Path]:
        return _folder().glob("projects/**/*.jsonl")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        folders = (record.get("cwd") for record in json_lines(transcript, b'"cwd"'))
        project = next(filter(None, folders), None)  # A session starts at its project's root.
        for record in json_lines(transcript, b'"tool_use"'):
            for item in objects_in(within(record, "message", "content")):
                if item.get("type") == "tool_use":
                    # A session that is resumed or forked starts with a copy of the old one's records.
                    identity = f"{record['uuid']} {item.get('id')}" if "uuid" in record else ""
                    yield RecordedCall(
                        item.get("name"), item.get("input"), record.get("cwd"), project, identity
                    )


AGENT = Claude()
