"""OpenCode 1. It has plugins and no hooks, so `opencode.js` is a plugin that runs the hook."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import Event, EventKind, Payload, Reply, Variables, blocked, text_in, within
from interlock.agents.settings.documents import Document, JsonDocument
from interlock.agents.settings.layout import (
    InstalledHook,
    Json,
    Layout,
    SettingsFiles,
    is_on,
    settings_folder,
)
from interlock.agents.transcript_files import json_value, sqlite_rows
from interlock.model.requests import Dialect

_SETTINGS_START, _SETTINGS_END = "\nconst settings = ", "// End of settings.\n"
_CALLS = """
    SELECT part.data, session.directory FROM part JOIN session ON session.id = part.session_id
    WHERE part.data LIKE '%"tool"%' ORDER BY part.id
"""


class _Plugin(JsonDocument):
    """The plugin's file, of which only the hook entries are settings. The rest is replaced on a save."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._content = path.read_text(encoding="utf-8-sig") if path.exists() else ""

    def save(self) -> bool:
        if self.path.exists() and not any((self.at(["hooks"]) or {}).values()):
            self.path.unlink()
            self.added.clear()
            return True
        return super().save()

    def _has_changed(self) -> bool:
        return bool(self.read()) and self._packed(self.text) != self._content

    def _unpacked(self, content: str) -> str:
        settings, end, _ = (
            content.replace("\r\n", "\n").partition(_SETTINGS_START)[2].partition(_SETTINGS_END)
        )
        if content.strip() and not end:
            raise ValueError("it is not the plugin that Interlock writes")
        return settings

    def _packed(self, text: str) -> str:
        template = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        return template.replace(_SETTINGS_START + self.empty_text, _SETTINGS_START + text)


class _Layout(Layout):
    advice = "The plugin is for OpenCode 1. OpenCode 2 does not load it, and is not guarded."
    is_grouped = False
    tools_key = "mcp"
    variable_reference = "{env:%s}"
    off_variables = ("OPENCODE_PURE",)

    def files(self, project: Path | None) -> SettingsFiles:
        folder = project or settings_folder("XDG_CONFIG_HOME", ".config") / "opencode"
        plugins = folder / ".opencode/plugins" if project else folder / "plugins"
        commented = folder / "opencode.jsonc"
        config = commented if commented.exists() else folder / "opencode.json"
        return SettingsFiles(plugins / "interlock.js", config)

    def open(self, path: Path) -> Document:
        return (
            _Plugin(path) if path.suffix == ".js" else JsonDocument(path, comments=True, trailing_commas=True)
        )

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        return basics

    def tools_server(self, words: list[str], variables: list[str]) -> Json:
        server: Json = {"type": "local", "command": words}
        if variables:
            server["environment"] = super().tools_server(words, variables)["env"]
        return server

    def off_switches(self, project: Path, hooks_file: Path, hook: InstalledHook) -> Iterator[str]:
        yield from super().off_switches(project, hooks_file, hook)
        if hooks_file == self.files(project).hooks and is_on(
            os.environ.get("OPENCODE_DISABLE_PROJECT_CONFIG")
        ):
            yield "the variable OPENCODE_DISABLE_PROJECT_CONFIG turns a project's plugins off"


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    layout = _Layout()
    events: Mapping[str, EventKind] = {
        "PreToolUse": EventKind.CALL,
        "SessionStart": EventKind.START,
        "UserPromptSubmit": EventKind.PROMPT,
    }
    shell_tools: Mapping[str, Dialect | None] = {"bash": None, "shell": None}
    folder_arguments = ("workdir",)

    def folders(self, payload: Payload, variables: Variables) -> tuple[str, str]:
        """Outside a repository, OpenCode gives the root of the disk as the work tree."""
        cwd, work_tree = text_in(payload, "cwd"), text_in(payload, "worktree")
        return cwd, cwd if work_tree in ("", "/") else work_tree

    def deny(self, reason: str) -> Reply:
        return blocked(reason)

    def context(self, event: Event, text: str) -> Reply:
        return Reply({"context": text})

    def transcript_files(self) -> Iterable[Path]:
        return settings_folder("XDG_DATA_HOME", ".local/share").glob("opencode/opencode*.db")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        for data, cwd in sqlite_rows(transcript, _CALLS):
            part = json_value(data)
            if within(part, "type") == "tool":
                yield RecordedCall(part.get("tool"), within(part, "state", "input"), cwd, cwd)


AGENT = OpenCode()
