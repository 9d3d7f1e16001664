"""Choosing the reader for a call."""

from interlock.model.requests import Command, Dialect, Request
from interlock.model.text import Arg
from interlock.readers import tools
from interlock.readers.inspector import Inspector
from interlock.readers.limits import LimitError
from interlock.readers.shell.evaluate.reader import read


def read_command(request: Request, inspector: Inspector, quick: bool) -> list[Arg]:
    """Report all that a command may do. Returns the scripts in it that are not valid shell text."""
    command = request.action
    assert isinstance(command, Command)
    if command.dialect in (Dialect.POWERSHELL, Dialect.CMD):
        raise LimitError(f"it is written for {command.dialect}")
    return read(command.text, request, inspector, quick)


def read_tool_call(request: Request, inspector: Inspector, quick: bool) -> Request | None:
    """Report what a tool call does by itself. Returns the command that it carries, if any."""
    return tools.read(request, inspector, quick)
