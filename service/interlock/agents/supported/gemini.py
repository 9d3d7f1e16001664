"""Google's Gemini CLI."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import Event, EventKind, Payload, Reply, objects_in, within
from interlock.agents.settings.gemini_family import GeminiFamilyLayout
from interlock.agents.settings.layout import (
    CLIENT_VARIABLES,
    WAITING_STATUS,
    InstalledHook,
    Json,
    settings_folder,
)
from interlock.agents.transcript_files import json_lines, json_value
from interlock.model.requests import Dialect


def _folder() -> Path:
    return settings_folder("GEMINI_CLI_HOME", "") / ".gemini"


class _Layout(GeminiFamilyLayout):
    advice = "Gemini CLI runs hooks only in folders that you have trusted."
    project_folder = ".gemini"
    system_files = ("/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json")
    system_file_variable = "GEMINI_CLI_SYSTEM_SETTINGS_PATH"

    def user_folder(self) -> Path:
        return _folder()

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        # Gemini CLI shows a running hook's name. In CI it gives a hook only the variables that are listed.
        name = WAITING_STATUS if kind is EventKind.CALL else "interlock"
        variables = {variable: f"${{{variable}:-}}" for variable in ("INTERLOCK_HTTP", *CLIENT_VARIABLES)}
        return {"name": name, **super().handler(event, kind, basics), "env": variables}

    def off_switches(self, project: Path, hooks_file: Path, hook: InstalledHook) -> Iterator[str]:
        name = hook.handler.get("name") or hook.handler.get("command")
        for file in self.files_in_force(project):
            for section in ("hooksConfig", "hooks"):
                disabled = self.setting(file, section, "disabled")
                if self.setting(file, section, "enabled") is False:
                    yield f"{file} turns hooks off"
                elif isinstance(disabled, list) and name in disabled:
                    yield f"{file} turns this hook off, in `{section}.disabled`"


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    layout = _Layout()
    events: Mapping[str, EventKind] = {
        "BeforeTool": EventKind.CALL,
        "SessionStart": EventKind.START,
        "BeforeAgent": EventKind.PROMPT,
        "SessionEnd": EventKind.END,
    }
    default_timeout = 60
    shell_tools: Mapping[str, Dialect | None] = {"run_shell_command": Dialect.BASH}
    folder_arguments = ("dir_path",)
    project_variable = "GEMINI_PROJECT_DIR"

    def replaces_session(self, event: Event) -> bool:
        return event.payload.get("source") == "clear"

    def no_opinion(self, event: Event) -> Reply:
        return Reply({})

    def deny(self, reason: str) -> Reply:
        return Reply({"decision": "deny", "reason": reason})

    def transcript_files(self) -> Iterable[Path]:
        return _folder().glob("tmp/*/chats/**/*.json*")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        project = _project_of(transcript)
        for message in _messages(transcript):
            for call in objects_in(message.get("toolCalls")):
                # A message is written again each time that it changes.
                identity = f"{transcript} {call['id']}" if "id" in call else ""
                yield RecordedCall(call.get("name"), call.get("args"), project, project, identity)


def _messages(transcript: Path) -> Iterator[Payload]:
    if transcript.suffix == ".json":
        yield from objects_in(within(json_value(transcript.read_bytes()), "messages"))
        return
    for record in json_lines(transcript, b'"toolCalls"'):
        yield record
        yield from objects_in(record.get("messages") or within(record, "$set", "messages"))


def _project_of(transcript: Path) -> str:
    for folder in transcript.parents:
        if folder.name == "chats" and (note := folder.with_name(".project_root")).is_file():
            return note.read_text(errors="replace").strip()
    return ""


AGENT = Gemini()
