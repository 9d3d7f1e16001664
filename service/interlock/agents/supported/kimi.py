"""Moonshot's Kimi CLI."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import SILENCE, Event, EventKind, Reply, objects_in, within
from interlock.agents.settings.documents import Document
from interlock.agents.settings.layout import Json, Layout, SettingsFiles, settings_folder
from interlock.agents.transcript_files import json_lines
from interlock.model.requests import Dialect


def _folder() -> Path:
    return settings_folder("KIMI_SHARE_DIR", ".kimi")


class _Layout(Layout):
    has_project_settings = False
    call_timeout = 600  # The most that it accepts.
    longest_wait = 570
    is_grouped = False

    def files(self, project: Path | None) -> SettingsFiles:
        return SettingsFiles(_folder() / "config.toml", _folder() / "mcp.json")

    def open(self, path: Path) -> Document:
        from interlock.agents.settings.toml_document import TomlDocument

        return TomlDocument(path) if path.suffix == ".toml" else super().open(path)

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        # Kimi CLI writes the empty matcher itself whenever it saves the file.
        return {"event": event, "matcher": "", **basics}

    def entries_at(self, event: str) -> list[str]:
        return ["hooks"]


class Kimi(Agent):
    name = "kimi"
    title = "Kimi CLI"
    layout = _Layout()
    events: Mapping[str, EventKind] = {
        "PreToolUse": EventKind.CALL,
        "SessionStart": EventKind.START,
        "SessionEnd": EventKind.END,
    }
    shell_tools: Mapping[str, Dialect | None] = {"Shell": Dialect.BASH}
    call_id_fields = ()  # Its ids come from the model, and need not be unique.
    sends_blank_sessions = True

    def context(self, event: Event, text: str) -> Reply:
        """It gives the model nothing that a hook prints."""
        return SILENCE

    def transcript_files(self) -> Iterable[Path]:
        return _folder().glob("sessions/**/context*.jsonl")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        project = self._project_of(transcript)
        for record in json_lines(transcript, b'"tool_calls"'):
            for call in objects_in(record.get("tool_calls")):
                function = call.get("function")
                yield RecordedCall(within(function, "name"), within(function, "arguments"), project, project)

    def _project_of(self, transcript: Path) -> str:
        """A project's sessions are in a folder that is named by the digest of its path."""
        for known in objects_in(self.layout.setting(_folder() / "kimi.json", "work_dirs")):
            path = str(known.get("path"))
            if (
                hashlib.md5(path.encode(errors="replace"), usedforsecurity=False).hexdigest()
                in transcript.parts
            ):
                return path
        return ""


AGENT = Kimi()
