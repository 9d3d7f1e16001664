"""PowerShell, cmd and Windows' own programs. The shell reader hands each run of one to its own reader.

Those readers are imported on first use, since most commands need none.
"""

from collections.abc import Callable

from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation


def _powershell(invocation: Invocation, follower: Follower) -> None:
    from interlock.readers.powershell.command_line import follow_powershell

    follow_powershell(invocation, follower)


def _cmd(invocation: Invocation, follower: Follower) -> None:
    from interlock.readers.windows.cmd import follow_cmd

    follow_cmd(invocation, follower)


def _windows_program(invocation: Invocation, follower: Follower) -> None:
    from interlock.readers.windows.programs import follow_program

    follow_program(invocation, follower)


_WINDOWS_PROGRAMS = "robocopy xcopy icacls takeown taskkill format format.com diskpart vssadmin wbadmin wsl"

OTHER_SHELLS: dict[str, Callable[[Invocation, Follower], None]] = {
    **dict.fromkeys(("pwsh", "pwsh-preview", "powershell"), _powershell),
    "cmd": _cmd,
    **dict.fromkeys(_WINDOWS_PROGRAMS.split(), _windows_program),
}
"""By program."""
