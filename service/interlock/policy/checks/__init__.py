"""Every check that a rule can name."""

from collections.abc import Iterator

from interlock.model.text import DOWNLOADED, Arg, arg
from interlock.policy.checks import git, places, sql
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.outputs import DESTROY_PLAN


def _downloaded(command_line: CommandLine, _operands: list[Arg], _: str) -> Iterator[Arg]:
    return (word for word in command_line.invocation.argv[:1] if DOWNLOADED in word)


def _not_help(command_line: CommandLine, rest: list[Arg], _: str) -> list[Arg]:
    """The last word of the subcommand, unless it is asked about, or is the operand of a harmless verb."""
    *before, verb = command_line.parsed.operands[: len(command_line.parsed.operands) - len(rest)]
    return (
        []
        if rest[:1] == ["help"] or {"help", "describe", "show", "list", "read", "config"}.intersection(before)
        else [verb]
    )


def _stops_service(command_line: CommandLine, names: list[Arg], _: str) -> list[Arg]:
    verbs = {"stop", "kill", "disable", "mask", "bootout", "unload", "remove", "rm", "uninstall"}
    return (
        names
        if command_line.program in ("kill", "pkill", "killall", "fuser")
        or verbs.intersection(command_line.parsed.operands)
        else []
    )


def _whole_repository(_command_line: CommandLine, paths: list[Arg], _: str) -> Iterator[Arg]:
    return (path for path in paths if path.strip("/").count("/") == 2)


def _planned_destruction(command_line: CommandLine, plans: list[Arg], _: str) -> Iterator[Arg]:
    invocation = command_line.invocation
    yield from (plan for plan in plans if invocation.read(plan) == DESTROY_PLAN)
    for name in ("TF_CLI_ARGS", "TF_CLI_ARGS_apply"):
        if "-destroy" in (invocation.env(name) or ""):
            yield arg(name, command_line.parsed.operands[0].span)


CHECKS = {
    **git.CHECKS,
    **places.CHECKS,
    **sql.CHECKS,
    "downloaded": Check(_downloaded),
    "not-help": Check(_not_help),
    "stops-service": Check(_stops_service, mentions="interlock|741[12]"),
    "planned-destruction": Check(_planned_destruction, mentions="-destroy"),
    "whole-repository": Check(_whole_repository),
}
