"""Choosing the reader for a call."""

from interlock.model.paths import home_of, project_of
from interlock.model.requests import Command, Dialect, Request
from interlock.model.text import Arg
from interlock.readers import tools
from interlock.readers.inspector import Inspector
from interlock.readers.limits import MAX_COMMAND_LENGTH, LimitError
from interlock.readers.shell.evaluate.reader import follower, read


def read_command(request: Request, inspector: Inspector, quick: bool) -> list[Arg]:
    """Report all that a command may do. Returns the scripts in it that are not valid shell text."""
    command = request.action
    assert isinstance(command, Command)
    if command.dialect in (Dialect.POWERSHELL, Dialect.CMD):
        _read_for_windows(request, command, inspector, quick)
        return []
    return read(command.text, request, inspector, quick)


def read_tool_call(request: Request, inspector: Inspector, quick: bool) -> Request | None:
    """Report what a tool call does by itself. Returns the command that it carries, if any."""
    return tools.read(request, inspector, quick)


def _read_for_windows(request: Request, command: Command, inspector: Inspector, quick: bool) -> None:
    # These readers are imported on first use, since most installations need neither.
    from interlock.readers.powershell.interpreter import Interpreter
    from interlock.readers.windows.cmd import read_cmd
    from interlock.readers.windows.host import Host, Origin

    if len(command.text) > MAX_COMMAND_LENGTH:
        raise LimitError(f"it is longer than {MAX_COMMAND_LENGTH:,} characters")
    project, cwd = project_of(request.project or request.cwd), project_of(request.cwd or request.project)
    home = project_of(request.home) if request.home else home_of(project)
    host = Host(follower(request, inspector, quick), project, home)
    origin = Origin((0, len(command.text)), offset=0)
    if command.dialect is Dialect.CMD:
        read_cmd(command.text, origin, host, cwd)
    else:
        Interpreter(host, cwd).read(command.text, origin)
