"""Qwen Code."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import Event, EventKind, objects_in, within
from interlock.agents.settings.gemini_family import GeminiFamilyLayout
from interlock.agents.settings.layout import (
    WAITING_STATUS,
    InstalledHook,
    Json,
    settings_folder,
)
from interlock.agents.transcript_files import json_lines
from interlock.model.requests import Dialect


def _folder() -> Path:
    return settings_folder("QWEN_HOME", ".qwen")


class _Layout(GeminiFamilyLayout):
    call_timeout = 60  # It waits no longer before a call, whatever an entry asks for.
    longest_wait = 55
    project_folder = ".qwen"
    system_files = ("/etc/qwen-code/settings.json", "/Library/Application Support/QwenCode/settings.json")
    system_file_variable = "QWEN_CODE_SYSTEM_SETTINGS_PATH"
    off_variables = ("QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE")

    def user_folder(self) -> Path:
        return _folder()

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        extras = {"onFailure": "block", "statusMessage": WAITING_STATUS} if kind is EventKind.CALL else {}
        return {"name": "interlock", **super().handler(event, kind, basics), **extras}

    def timeout_seconds(self, timeout: float) -> float:
        """Older versions read every timeout as milliseconds, and newer ones those from 1000 up."""
        seconds = timeout if timeout < self.ticks_per_second else super().timeout_seconds(timeout)
        return min(seconds, self.call_timeout)

    def off_switches(self, project: Path, hooks_file: Path, hook: InstalledHook) -> Iterator[str]:
        yield from super().off_switches(project, hooks_file, hook)
        for file in self.files_in_force(project):
            listed = self.setting(file, "hooks", "disabled")
            disabled = list(map(str, listed)) if isinstance(listed, list) else []
            if self.setting(file, "disableAllHooks"):
                yield f"{file} turns hooks off"
            elif hook.handler.get("name") in disabled:
                yield f"{file} turns this hook off, in `hooks.disabled`"
            elif any(key.startswith(f"v1:{hook.event}:*:") for key in disabled):
                yield f"{file} turns off a hook that may be this one; see `qwen hooks list`"
        if hook.handler.get("enabled") is False or hook.handler.get("async") or hook.handler.get("if"):
            yield "its `enabled`, `async` or `if` setting lets calls go on without it"


class Qwen(Agent):
    name = "qwen"
    title = "Qwen Code"
    layout = _Layout()
    default_timeout = 60
    shell_tools: Mapping[str, Dialect | None] = {"run_shell_command": Dialect.BASH, "monitor": Dialect.BASH}
    folder_arguments = ("directory",)
    project_variable = "QWEN_PROJECT_DIR"

    def replaces_session(self, event: Event) -> bool:
        return event.payload.get("source") == "clear"

    def transcript_files(self) -> Iterable[Path]:
        folder = settings_folder("QWEN_RUNTIME_DIR", "") if os.environ.get("QWEN_RUNTIME_DIR") else _folder()
        return folder.glob("projects/**/*.jsonl")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        for record in json_lines(transcript, b'"functionCall"'):
            for part in objects_in(within(record, "message", "parts")):
                if call := part.get("functionCall"):
                    cwd = record.get("cwd")
                    yield RecordedCall(within(call, "name"), within(call, "args"), cwd, cwd)


AGENT = Qwen()
