"""GitHub's Copilot CLI."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import Event, EventKind, Payload, Reply, text_in, within
from interlock.agents.settings.documents import Document, JsonDocument
from interlock.agents.settings.layout import InstalledHook, Json, Layout, SettingsFiles, settings_folder
from interlock.agents.supported import claude
from interlock.agents.transcript_files import json_lines, json_value
from interlock.model.requests import Dialect
from interlock_hook import BLOCK


def _folder() -> Path:
    return settings_folder("COPILOT_HOME", ".copilot")


class _Layout(Layout):
    is_grouped = False
    command_key = "bash"
    timeout_key = "timeoutSec"
    top_level: Mapping[str, object] = {"version": 1}

    def files(self, project: Path | None) -> SettingsFiles:
        if project:
            return SettingsFiles(project / ".github/hooks/interlock.json", project / ".github/mcp.json")
        return SettingsFiles(_folder() / "hooks/interlock.json", _folder() / "mcp-config.json")

    def open(self, path: Path) -> Document:
        is_lenient = path.parent.name != "hooks"
        return JsonDocument(path, comments=is_lenient, trailing_commas=is_lenient)

    def tools_server(self, words: list[str], variables: list[str]) -> Json:
        return {"type": "local", "tools": ["*"]} | super().tools_server(words, variables)

    def off_switches(self, project: Path, hooks_file: Path, hook: InstalledHook) -> Iterator[str]:
        own = [_folder() / "settings.json", _folder() / "config.json"]
        shared = [*project.glob(".github/copilot/settings*.json"), *claude.project_settings(project)]
        for file in (hooks_file, *own, *shared):
            if self.setting(file, "disableAllHooks"):
                yield f"{file} turns hooks off"


class Copilot(Agent):
    name = "copilot"
    title = "Copilot CLI"
    layout = _Layout()
    events: Mapping[str, EventKind] = {
        "preToolUse": EventKind.CALL,
        "sessionStart": EventKind.START,
        "userPromptTransformed": EventKind.PROMPT,
        "sessionEnd": EventKind.END,
    }
    shell_tools: Mapping[str, Dialect | None] = {
        "bash": Dialect.BASH,
        "Bash": Dialect.BASH,
        "powershell": Dialect.POWERSHELL,
    }
    project_variable = "COPILOT_PROJECT_DIR"
    session_fields = ("sessionId", "session_id")

    def as_guest(self, owner: str, payload: Payload) -> Agent | None:
        is_mine = "timestamp" in payload and not payload.keys() & {"conversation_id", "transcript_path"}
        return _GUEST if owner == claude.AGENT.name and is_mine else None

    def kind_of(self, payload: Payload) -> EventKind:
        """Copilot CLI does not name its events, so their fields tell them apart."""
        if "hook_event_name" in payload or "sessionId" not in payload:
            return super().kind_of(payload)
        if "toolName" in payload:
            return EventKind.OTHER if "toolResult" in payload else EventKind.CALL
        for field, kind in _TELLING_FIELDS.items():
            if field in payload:
                return kind
        return EventKind.CALL

    def tool_call(self, payload: Payload) -> tuple[str, Payload]:
        tool = text_in(payload, "toolName", "tool_name")
        return tool, _arguments(payload.get("toolArgs", payload.get("tool_input")))

    def deny(self, reason: str) -> Reply:
        return Reply({"permissionDecision": "deny", "permissionDecisionReason": reason})

    def undecided(self, reason: str) -> Reply:
        """It shows the model no standard error."""
        return Reply(self.deny(reason + "\n").output, reason, BLOCK)

    def context(self, event: Event, text: str) -> Reply:
        if prompt := text_in(event.payload, "transformedPrompt"):
            return Reply({"modifiedTransformedPrompt": f"{prompt}\n\n{text}"})
        return Reply({"additionalContext": text})

    def progress(self, text: str) -> Payload | None:
        return {"type": "progress", "message": text}

    def transcript_files(self) -> Iterable[Path]:
        return _folder().glob("session-state/**/*.jsonl")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        cwd = None
        for record in json_lines(transcript, b'"cwd"', b'"tool.execution_start"'):
            data = record.get("data")
            if record.get("type") == "tool.execution_start":
                yield RecordedCall(within(data, "toolName"), _arguments(within(data, "arguments")), cwd, cwd)
            elif str(record.get("type")).startswith("session."):
                cwd = within(data, "context", "cwd") or within(data, "cwd") or cwd


class _ThroughClaudesEntry(Copilot):
    deny = Agent.deny
    undecided = Agent.undecided
    progress = Agent.progress


def _arguments(value: object) -> Payload:
    """They come as an object, as its JSON text, or for a patch as plain text."""
    parsed = json_value(value) if isinstance(value, str) else value
    if isinstance(parsed, dict):
        return parsed
    return {"input": value if isinstance(value, str) else json.dumps(value)}


_TELLING_FIELDS = {
    "transformedPrompt": EventKind.PROMPT,
    "source": EventKind.START,
    "reason": EventKind.END,
    "prompt": EventKind.OTHER,
}
_GUEST = _ThroughClaudesEntry()
AGENT = Copilot()
