"""Nous Research's Hermes Agent."""

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import Event, EventKind, Payload, Reply, objects_in, within
from interlock.agents.settings.documents import Document
from interlock.agents.settings.layout import InstalledHook, Json, Layout, SettingsFiles, settings_folder
from interlock.agents.transcript_files import json_value, sqlite_rows
from interlock.model.requests import Dialect

_BROKEN = {
    "decision": "block",
    "reason": "The Interlock hook cannot run. Ask the user to run interlock doctor.",
}
_OR_BLOCK = f" || echo {shlex.quote(json.dumps(_BROKEN))}"
_CALLS = """
    SELECT messages.tool_calls, sessions.cwd FROM messages JOIN sessions ON sessions.id = messages.session_id
    WHERE messages.tool_calls IS NOT NULL ORDER BY messages.id
"""


def _folder() -> Path:
    return settings_folder("HERMES_HOME", ".hermes")


class _Layout(Layout):
    has_project_settings = False
    advice = "Nothing is guarded until you accept the hooks: start Hermes in a terminal, and it will ask."
    call_timeout = 300  # The most that it accepts.
    longest_wait = 270
    is_grouped = False
    tools_key = "mcp_servers"
    off_variables = ("HERMES_SAFE_MODE", "HERMES_IGNORE_USER_CONFIG")

    def files(self, project: Path | None) -> SettingsFiles:
        return SettingsFiles(_folder() / "config.yaml", _folder() / "config.yaml")

    def open(self, path: Path) -> Document:
        from interlock.agents.settings.yaml_document import YamlDocument

        return YamlDocument(path) if path.suffix == ".yaml" else super().open(path)

    def failing_closed(self, command: str) -> str:
        """Hermes starts no shell, and heeds what a hook prints but not how it exits."""
        return shlex.join(["sh", "-c", command + _OR_BLOCK])

    def shell_line(self, handler: Payload) -> str:
        line = super().shell_line(handler)
        try:
            words = shlex.split(line)
        except ValueError:
            return ""
        return words[-1].removesuffix(_OR_BLOCK) if words[:2] == ["sh", "-c"] else line

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        return basics

    def timeout_seconds(self, timeout: float) -> float:
        return min(timeout, self.call_timeout)

    def off_switches(self, project: Path, hooks_file: Path, hook: InstalledHook) -> Iterator[str]:
        yield from super().off_switches(project, hooks_file, hook)
        approvals = objects_in(self.setting(_folder() / "shell-hooks-allowlist.json", "approvals"))
        accepted = [(approval.get("event"), approval.get("command")) for approval in approvals]
        is_accepted = (hook.event, hook.handler.get("command")) in accepted
        if not (is_accepted or self.setting(hooks_file, "hooks_auto_accept") is True):
            yield "it is not accepted, so Hermes skips it; start Hermes in a terminal, and it will ask"


class Hermes(Agent):
    name = "hermes"
    title = "Hermes"
    layout = _Layout()
    events: Mapping[str, EventKind] = {
        "pre_tool_call": EventKind.CALL,
        "on_session_start": EventKind.START,
        "pre_llm_call": EventKind.PROMPT,
        "on_session_finalize": EventKind.END,
    }
    default_timeout = 60
    shell_tools: Mapping[str, Dialect | None] = {"terminal": Dialect.BASH}
    folder_arguments = ("workdir",)
    reports_shell_folder = False  # Its shell stays wherever the last command left it.
    reports_tool_folder = False  # Its file tools follow the shell.
    sends_blank_sessions = True

    def deny(self, reason: str) -> Reply:
        return Reply({"decision": "block", "reason": reason})

    def undecided(self, reason: str) -> Reply:
        """The status must be 0, or the entry's fallback would print a second object, and spoil both."""
        return self.deny(reason)

    def context(self, event: Event, text: str) -> Reply:
        return Reply({"context": text})

    def transcript_files(self) -> Iterable[Path]:
        return _folder().glob("state.db")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        for calls, cwd in sqlite_rows(transcript, _CALLS):
            for call in objects_in(json_value(calls)):
                function = call.get("function", call)
                yield RecordedCall(within(function, "name"), within(function, "arguments"), cwd, cwd)


AGENT = Hermes()
