"""Following a run of one of Windows' own programs, from whichever shell."""

import re

from interlock.model.text import arg, cover, joined
from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.windows.cmd_files import PROGRAMS
from interlock.readers.windows.host import Host

_ERASING = {
    "format": (r"\A(?:[a-z]:|/mnt/[a-z])", "it erases a volume"),
    "diskpart": (r"(?m)^\s*(?:clean|format|delete)\b", "it erases a disk or a partition"),
    "vssadmin": (r"\Adelete shadows", "it deletes the shadow copies of a volume"),
    "wbadmin": (r"\Adelete ", "it deletes backups"),
    "wsl": (r"\A--unregister ", "it deletes a Linux distribution with all its files"),
}
"""For each program, a pattern for the arguments or the input with which it erases, and the reason."""
_WSL_OPTIONS_WITH_VALUE = ("-d", "--distribution", "-u", "--user", "--cd", "--shell-type")


def follow_program(invocation: Invocation, follower: Follower) -> None:
    host = Host.of(invocation, follower)
    program, argv = invocation.program.removesuffix(".com"), invocation.argv
    if program in PROGRAMS:
        for command in PROGRAMS[program](host, invocation.cwd, argv):
            host.launch(command, invocation.cwd, {})
        return
    pattern, reason = _ERASING[program]
    if re.search(pattern, " ".join(argv[1:]) + "\n" + (invocation.stdin or ""), re.IGNORECASE):
        host.erases_device(cover(*argv), reason)
    elif program == "wsl":
        _follow_wsl(invocation, follower)


def _follow_wsl(invocation: Invocation, follower: Follower) -> None:
    """Without `--exec`, WSL hands the rest of its command line to a shell."""
    words = invocation.argv[1:]
    at, cwd = 0, ""
    while at + 1 < len(words) and words[at] in _WSL_OPTIONS_WITH_VALUE:
        cwd = words[at + 1] if words[at] == "--cd" else cwd
        at += 2
    if words[at : at + 1] in (["-e"], ["--exec"]) and words[at + 1 :]:
        follower.follow(Launch(words[at + 1 :], cwd=cwd))
        return
    rest = words[at + 1 :] if words[at : at + 1] == ["--"] else words[at:]
    if rest and not rest[0].startswith("-"):
        quoted = [arg(f'"{word}"', word.span) if " " in word and len(rest) > 1 else word for word in rest]
        follower.follow(Launch(shell_argv(joined(quoted)), cwd=cwd))
