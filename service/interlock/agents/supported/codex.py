"""OpenAI's Codex CLI."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import Event, EventKind, json_object, text_in, within
from interlock.agents.settings.documents import Document
from interlock.agents.settings.layout import (
    WAITING_STATUS,
    InstalledHook,
    Json,
    Layout,
    SettingsFiles,
    settings_folder,
)
from interlock.agents.transcript_files import json_lines, json_value
from interlock.model.errors import InterlockError
from interlock.model.requests import Request

_SYSTEM_FILES = tuple(Path("/etc/codex", name) for name in ("managed_config.toml", "requirements.toml"))
_END_TIMEOUT_SECONDS = 3
"""The most that Codex allows a hook at the end of a session."""
_TAIL_BYTES = 128 * 1024
"""How much of a transcript's end is searched for the call that is about to run."""


def _folder() -> Path:
    return settings_folder("CODEX_HOME", ".codex")


class _Layout(Layout):
    advice = "Nothing is guarded until you trust the hooks: start Codex and run /hooks."
    tools_key = "mcp_servers"

    def files(self, project: Path | None) -> SettingsFiles:
        folder = project / ".codex" if project else _folder()
        return SettingsFiles(folder / "hooks.json", folder / "config.toml")

    def open(self, path: Path) -> Document:
        from interlock.agents.settings.toml_document import TomlDocument

        return TomlDocument(path) if path.suffix == ".toml" else super().open(path)

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        handler = super().handler(event, kind, basics)
        if kind is EventKind.CALL:
            handler["statusMessage"] = WAITING_STATUS
        elif kind is EventKind.END:
            handler["timeout"] = _END_TIMEOUT_SECONDS
        return handler

    def tools_server(self, words: list[str], variables: list[str]) -> Json:
        return super().tools_server(words, []) | ({"env_vars": variables} if variables else {})

    def off_switches(self, project: Path, hooks_file: Path, hook: InstalledHook) -> Iterator[str]:
        config = _folder() / "config.toml"
        for file in (config, project / ".codex/config.toml", *_SYSTEM_FILES):
            if any(self.setting(file, "features", name) is False for name in ("hooks", "codex_hooks")):
                yield f"{file} turns hooks off"
            elif file in _SYSTEM_FILES and self.setting(file, "allow_managed_hooks_only"):
                yield f"{file} turns off all hooks but its own"
        place = f"pre_tool_use:{hook.keys[2]}:{hook.keys[-1]}"
        paths = (hooks_file, hooks_file.resolve())
        states = [self.setting(config, "hooks", "state", f"{path}:{place}") for path in paths]
        if any(within(state, "enabled") is False for state in states):
            yield f"{config} turns this hook off; start Codex and run /hooks"
        elif not any(within(state, "trusted_hash") for state in states):
            yield "it is not trusted, so Codex skips it; start Codex and run /hooks"


class Codex(Agent):
    name = "codex"
    title = "Codex"
    layout = _Layout()
    default_timeout = 600
    # A hook sees them all as `Bash`, and a transcript has the other names.
    shell_tools = dict.fromkeys(("Bash", "exec_command", "shell", "shell_command", "local_shell"))
    command_arguments = ("command", "cmd")
    folder_arguments = ("workdir", "working_directory")
    reports_shell_folder = False

    def with_real_folder(self, request: Request, event: Event) -> Request:
        """Codex keeps a call's `workdir` from its hooks, but writes the whole call to its transcript."""
        recorded = _latest_call(text_in(event.payload, "transcript_path"), event.call_id)
        if recorded is None:
            return request
        try:
            arguments = json_object(recorded.get("arguments"), "the call")
            real = self.request(text_in(recorded, "name"), arguments, event.cwd, event.project, event.home)
        except InterlockError:
            return request
        if real.action != request.action:
            return request
        return msgspec.structs.replace(request, cwd=real.cwd, cwd_is_assumed=False)

    def transcript_files(self) -> Iterable[Path]:
        return _folder().glob("*sessions/**/rollout-*.jsonl")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        cwd = None
        for record in json_lines(transcript, b'"cwd"', b'_call"'):
            item = record.get("payload")
            kind, name = within(item, "type"), within(item, "name")
            if record.get("type") in ("session_meta", "turn_context"):
                cwd = within(item, "cwd") or cwd
            elif kind == "function_call":
                yield RecordedCall(name, within(item, "arguments"), cwd, cwd)
            elif kind == "custom_tool_call":
                field = "command" if name == "apply_patch" else "input"
                yield RecordedCall(name, {field: within(item, "input")}, cwd, cwd)
            elif kind == "local_shell_call":
                yield RecordedCall("local_shell", within(item, "action"), cwd, cwd)


def _latest_call(transcript: str, call_id: str) -> Json | None:
    """The transcript's last record of this call, unless that call is already over."""
    if not (transcript and call_id):
        return None
    try:
        with open(os.open(transcript, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return None
            file.seek(max(status.st_size - _TAIL_BYTES, 0))
            lines = file.read(_TAIL_BYTES).split(b"\n")
    except (OSError, ValueError):
        return None
    marker = call_id.encode(errors="replace")
    for line in reversed(lines):
        item = within(json_value(line), "payload") if marker in line else None
        if not (isinstance(item, dict) and item.get("call_id") == call_id):
            continue
        if item.get("type") == "function_call":
            return item
        if item.get("type") == "function_call_output":
            return None
    return None


AGENT = Codex()
