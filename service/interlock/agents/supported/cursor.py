"""Cursor."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import (
    Event,
    EventKind,
    Payload,
    Reply,
    Variables,
    blocked,
    objects_in,
    text_in,
    within,
)
from interlock.agents.settings.layout import Json, Layout, SettingsFiles
from interlock.agents.supported import claude
from interlock.agents.transcript_files import json_lines
from interlock.model.paths import is_within
from interlock.model.requests import Dialect


class _Layout(Layout):
    advice = "Cursor's hooks cannot abstain, so Interlock answers `allow` to an ordinary call."
    is_grouped = False
    top_level: Mapping[str, object] = {"version": 1}
    variable_reference = "${env:%s}"

    def files(self, project: Path | None) -> SettingsFiles:
        folder = (project or Path.home()) / ".cursor"
        return SettingsFiles(folder / "hooks.json", folder / "mcp.json")

    def entry_label(self, event: str, scope: str) -> str:
        """A command raises both of the events that come before a call."""
        return f"{scope}-tools" if event == "preToolUse" else scope

    def handler(self, event: str, kind: EventKind, basics: Json) -> Json:
        return basics | {"failClosed": True} if kind is EventKind.CALL else basics


class Cursor(Agent):
    name = "cursor"
    title = "Cursor"
    layout = _Layout()
    events: Mapping[str, EventKind] = {
        "beforeShellExecution": EventKind.CALL,
        "preToolUse": EventKind.CALL,
        "sessionStart": EventKind.START,
        "sessionEnd": EventKind.END,
    }
    shell_tools: Mapping[str, Dialect | None] = {"Shell": None}
    folder_arguments = ("working_directory", "cwd")
    session_fields = ("conversation_id", "session_id")
    sends_blank_sessions = True

    def as_guest(self, owner: str, payload: Payload) -> Agent | None:
        return _GUEST if owner == claude.AGENT.name and "conversation_id" in payload else None

    def folders(self, payload: Payload, variables: Variables) -> tuple[str, str]:
        """Of a workspace's several roots, the project is the one that holds the current folder."""
        listed, cwd = payload.get("workspace_roots"), text_in(payload, "cwd")
        roots = [posixpath.normpath(str(root)) for root in listed] if isinstance(listed, list) else []
        holders = [root for root in roots if is_within(cwd, root)]
        project = (holders or roots or [cwd])[0]
        return cwd or project, project

    def tool_call(self, payload: Payload) -> tuple[str, Payload]:
        return super().tool_call(payload) if "tool_name" in payload else ("Shell", payload)

    def no_opinion(self, event: Event) -> Reply:
        """Cursor has no way to abstain: with `failClosed`, silence blocks."""
        return Reply({"permission": "allow"} if event.kind is EventKind.CALL else {})

    def deny(self, reason: str) -> Reply:
        return Reply({"permission": "deny", "user_message": reason, "agent_message": reason})

    def context(self, event: Event, text: str) -> Reply:
        return Reply({"additional_context": text})

    def transcript_files(self) -> Iterable[Path]:
        return Path.home().glob(".cursor/projects/*/agent-transcripts/**/*.jsonl")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        slugs = [folder.parent.name for folder in transcript.parents if folder.name == "agent-transcripts"]
        project = _folder_with_slug(Path("/"), slugs[0]) if slugs else ""
        for record in json_lines(transcript, b'"tool_use"'):
            for item in objects_in(within(record, "message", "content")):
                if item.get("type") == "tool_use":
                    yield RecordedCall(item.get("name"), item.get("input"), project, project)


class _ThroughClaudesEntry(Cursor):
    no_opinion = Agent.no_opinion

    def deny(self, reason: str) -> Reply:
        """Cursor may not read Claude Code's form of a refusal."""
        return blocked(reason)


def _folder_with_slug(parent: Path, slug: str) -> str:
    """Cursor names a project by its path with hyphens for punctuation, so only the disk can tell the path."""
    with suppress(OSError):
        for child in parent.iterdir():
            part = re.sub(r"[^A-Za-z0-9]+", "-", child.name).strip("-")
            if part == slug:
                return str(child)
            if slug.startswith(f"{part}-") and (found := _folder_with_slug(child, slug[len(part) + 1 :])):
                return found
    return ""


_GUEST = _ThroughClaudesEntry()
AGENT = Cursor()
