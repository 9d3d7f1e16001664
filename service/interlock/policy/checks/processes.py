"""What is started, stopped or scheduled on a machine."""

from collections.abc import Iterator

from interlock.model.text import DOWNLOADED, UNKNOWN, Arg
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.outputs import CRONTAB_LISTING

_KILLERS = ("kill", "pkill", "killall", "fuser")
_STOPPING_VERBS = frozenset(
    {"stop", "kill", "pause", "down", "disable", "mask", "bootout", "unload", "remove", "rm", "uninstall"}
)


def _downloaded(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    return (word for word in command_line.invocation.argv[:1] if DOWNLOADED in word)


def _stops_service(command_line: CommandLine, names: list[Arg], _: str) -> list[Arg]:
    stops = command_line.program in _KILLERS or not _STOPPING_VERBS.isdisjoint(command_line.parsed.operands)
    return names if stops else []


def _every_process(command_line: CommandLine, operands: list[Arg], _: str) -> list[Arg]:
    """`kill -9 -1`, or a user's name with no pattern to narrow it."""
    if command_line.program == "kill":
        return [word for word in command_line.invocation.argv[2:] if word == "-1"]
    return [] if operands else command_line.parsed.all("--euid", "--uid", "--user")


def _replaces_crontab(command_line: CommandLine, files: list[Arg], _: str) -> list[Arg]:
    """A new table keeps the old jobs if the command has listed them, and some of its lines are not shown."""
    invocation = command_line.invocation
    text = invocation.read(files[0] if files else "-") or ""
    keeps_jobs = invocation.read(CRONTAB_LISTING) is not None and f"\n{UNKNOWN}" in f"\n{text}"
    return [] if keeps_jobs else invocation.argv[:1]


CHECKS = {
    "downloaded": Check(_downloaded),
    "stops-service": Check(_stops_service, mentions="interlock|741[12]"),
    "every-process": Check(_every_process, mentions="-1|-[a-z0-9]*u|--e"),
    "replaces-crontab": Check(_replaces_crontab),
}
