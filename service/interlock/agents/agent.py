"""What must be known of an agent. The defaults are the conventions that most agents share."""

import posixpath
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from interlock.agents.events import (
    SILENCE,
    Event,
    EventKind,
    Payload,
    Reply,
    Variables,
    blocked,
    json_object,
    text_in,
)
from interlock.model import fields
from interlock.model.requests import Command, Dialect, Request, ToolCall

if TYPE_CHECKING:
    from interlock.agents.settings.layout import Layout

COMMON_EVENTS: Mapping[str, EventKind] = {
    "PreToolUse": EventKind.CALL,
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "SessionEnd": EventKind.END,
}


@dataclass(frozen=True, slots=True)
class RecordedCall:
    """A tool call in a transcript."""

    tool: object
    arguments: object
    """With `tool`, it is as the transcript has it, and not yet checked."""
    cwd: object
    project: object
    identity: str = ""
    """If set, another record with the same value is a copy of this one."""


class Agent:
    WAIT_MARGIN_SECONDS = 5
    """A wait must stop this far short of the agent's timeout."""

    name = ""
    title = ""
    layout: "Layout | None" = None
    """Where its settings are, and how the hook goes into them."""
    instead_of_install = ""
    """What the user should do if there is no `layout`."""

    events = COMMON_EVENTS
    """The events that are hooked, by the agent's names for them."""
    default_timeout: float = 30
    """Seconds after which it gives up on a hook whose entry sets no timeout, and goes on."""
    shell_tools: Mapping[str, Dialect | None] = {}
    """Tools that run a command, each with its dialect. None stands for the user's own, bash or zsh."""
    command_arguments: tuple[str, ...] = ("command",)
    folder_arguments: tuple[str, ...] = ()
    """Arguments with which a shell tool chooses another folder than the session's."""
    reports_shell_folder = True
    """Whether an event surely says in which folder a command will run."""
    reports_tool_folder = True
    """The same for the folder against which its other tools read a relative path."""
    project_variable = ""
    """The environment variable that names the project's root. Without it, the session's folder is used."""
    session_fields: tuple[str, ...] = ("session_id",)
    call_id_fields: tuple[str, ...] = ("tool_use_id",)
    sends_blank_sessions = False
    """Whether an event may lack a session. All such events in one project then count as one session."""

    @property
    def default_wait(self) -> float:
        """How long a hook waits for a human if its entry does not say."""
        return self.default_timeout - self.WAIT_MARGIN_SECONDS

    # Events

    def as_guest(self, owner: str, payload: Payload) -> "Agent | None":
        """This agent as it must be answered, if it sent this event through another agent's entry."""
        return None

    def kind_of(self, payload: Payload) -> EventKind:
        """An event that cannot be told from a call counts as one."""
        name = payload.get("hook_event_name")
        if not (name and isinstance(name, str)):
            return EventKind.CALL
        for known, kind in (*self.events.items(), *COMMON_EVENTS.items()):
            if known.lower() == name.lower():
                return kind
        return EventKind.OTHER

    def read_event(self, payload: Payload, variables: Variables) -> Event:
        kind, home = self.kind_of(payload), variables.get("HOME", "")
        cwd, project = self.folders(payload, variables)
        session_id = text_in(payload, *self.session_fields)
        if not session_id and self.sends_blank_sessions:
            session_id = f"{self.name}-{fields.digest(project)[:16]}"
        request = None
        if kind is EventKind.CALL:
            tool, arguments = self.tool_call(payload)
            request = self.request(tool, arguments, cwd, project, home)
        return Event(
            kind=kind if request or session_id else EventKind.OTHER,
            payload=payload,
            session_id=session_id,
            cwd=cwd,
            project=project,
            home=home,
            request=request,
            call_id=text_in(payload, *self.call_id_fields),
        )

    def folders(self, payload: Payload, variables: Variables) -> tuple[str, str]:
        """The session's current folder, and its project's root."""
        cwd, project = text_in(payload, "cwd"), variables.get(self.project_variable, "")
        return cwd or project, project or cwd

    def tool_call(self, payload: Payload) -> tuple[str, Payload]:
        return text_in(payload, "tool_name"), json_object(payload.get("tool_input"), "the tool's input")

    def request(self, tool: str, arguments: Payload, cwd: str, project: str, home: str) -> Request:
        """A shell tool's call becomes a command. Any other is passed on for the tool reader."""
        if not self.is_shell(tool, arguments):
            call, is_assumed = ToolCall(tool, arguments), not self.reports_tool_folder
            return Request(call, cwd, project, home, self.name, cwd_is_assumed=is_assumed)
        folder = text_in(arguments, *self.folder_arguments)
        if folder == "~" or folder.startswith("~/"):
            folder = home + folder[1:]
        description = arguments.get("description")
        return Request(
            Command(self._command(arguments), self.shell_tools.get(tool)),
            cwd=posixpath.normpath(posixpath.join(cwd, folder)) if folder else cwd,
            project=project,
            home=home,
            agent=self.name,
            description=description[: fields.MAX_TEXT] if isinstance(description, str) else "",
            cwd_is_assumed=not (self.reports_shell_folder or folder.startswith("/")),
        )

    def is_shell(self, tool: str, arguments: Payload) -> bool:
        return tool in self.shell_tools or not tool

    def with_real_folder(self, request: Request, event: Event) -> Request:
        """Replace an assumed folder by the real one, if the agent's own files on this disk tell it."""
        return request

    def replaces_session(self, event: Event) -> bool:
        """Whether this start ends every other session of the agent's process."""
        return False

    def _command(self, arguments: Payload) -> str:
        for name in self.command_arguments:
            command = arguments.get(name)
            if isinstance(command, str):
                return command
            if command and isinstance(command, list) and all(isinstance(word, str) for word in command):
                return shlex.join(command)
        raise fields.invalid(
            "the event names no `command`; check that the hook is on the event before a tool"
        )

    # Replies

    def no_opinion(self, event: Event) -> Reply:
        """Leave the matter to the agent's own permission check."""
        return SILENCE

    def approved(self, event: Event, comment: str) -> Reply:
        """An approval lifts Interlock's objection alone, so the agent may still ask."""
        return self.no_opinion(event)

    def deny(self, reason: str) -> Reply:
        return specific_reply("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)

    def undecided(self, reason: str) -> Reply:
        """Stop a call for which no decision could be had."""
        return blocked(reason)

    def context(self, event: Event, text: str) -> Reply:
        """Give the model some text, at the session's start or with the user's prompt."""
        name = text_in(event.payload, "hook_event_name")
        return specific_reply(name, additionalContext=text)

    def progress(self, text: str) -> Payload | None:
        """A line of JSON that the user sees during a wait."""
        return None

    # Transcripts

    def transcript_files(self) -> Iterable[Path]:
        return ()

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        """A file in another format has none."""
        yield from ()


def specific_reply(event_name: str, **values: str) -> Reply:
    return Reply({"hookSpecificOutput": {"hookEventName": event_name, **values}})
