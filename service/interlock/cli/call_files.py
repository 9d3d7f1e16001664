"""Reading the JSON Lines files of calls that `check` and `policy diff` are given."""

from pathlib import Path
from typing import Any

import msgspec

from interlock.cli.policy_files import BadFileError, read_text
from interlock.model.requests import Action, Command, Dialect, Request, ToolCall
from interlock.model.visible import visible

_FORM = 'write each line as {"command": "...", "cwd": "..."} or {"tool": "...", "input": {...}}'


class _Line(msgspec.Struct):
    """Other keys are ignored, and null counts as absent."""

    command: str | None = None
    dialect: str | None = None
    tool: str | None = None
    input: dict[str, Any] | None = None
    cwd: str | None = None
    project: str | None = None
    home: str | None = None
    requester: str | None = None
    groups: tuple[str, ...] | None = None


def read_calls(file: Path, defaults: Request) -> dict[int, Request]:
    """The calls by line number, with `defaults` for what a line leaves out. Blank lines are skipped."""
    requests = {}
    for number, text in enumerate(read_text(file).split("\n"), 1):
        if text.strip():
            try:
                requests[number] = _request(msgspec.json.decode(text.strip(), type=_Line), defaults)
            except (msgspec.DecodeError, ValueError) as error:
                raise BadFileError(f"{file}, line {number}: {visible(str(error))}; {_FORM}") from None
    return requests


def _request(line: _Line, defaults: Request) -> Request:
    if any("\0" in (text or "") for text in (line.command, line.cwd, line.project, line.home)):
        raise ValueError("it holds a NUL character")
    return Request(
        _action(line, defaults),
        cwd=line.cwd or defaults.cwd,
        project=line.project or defaults.project,
        home=line.home or defaults.home,
        requester=line.requester or defaults.requester,
        groups=line.groups or defaults.groups,
    )


def _action(line: _Line, defaults: Request) -> Action:
    if line.tool and line.command is None:
        return ToolCall(line.tool, line.input or {})
    if line.tool or line.command is None:
        raise ValueError("it needs either `command` or `tool`")
    if line.dialect:
        return Command(line.command, Dialect(line.dialect.lower().removeprefix("dialect_")))
    return Command(line.command, defaults.action.dialect if isinstance(defaults.action, Command) else None)
