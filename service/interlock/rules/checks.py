"""Every check that a rule can name."""

from collections.abc import Iterator

from interlock.rules import places, sql
from interlock.rules.calls import Call, Check
from interlock.rules.git import checks as git
from interlock.shell.outputs import DESTROY_PLAN
from interlock.shell.text import DOWNLOADED, Arg, arg


def _downloaded(call: Call, _operands: list[Arg], _: str) -> Iterator[Arg]:
    return (word for word in call.invocation.argv[:1] if DOWNLOADED in word)


def _not_help(call: Call, rest: list[Arg], _: str) -> list[Arg]:
    """The last word of the subcommand, unless it is asked about, or is the operand of a harmless verb."""
    *before, verb = call.parsed.operands[: len(call.parsed.operands) - len(rest)]
    return (
        []
        if rest[:1] == ["help"] or {"help", "describe", "show", "list", "read", "config"}.intersection(before)
        else [verb]
    )


def _stops_service(call: Call, names: list[Arg], _: str) -> list[Arg]:
    verbs = {"stop", "kill", "disable", "mask", "bootout", "unload", "remove", "rm", "uninstall"}
    return (
        names
        if call.program in ("kill", "pkill", "killall", "fuser") or verbs.intersection(call.parsed.operands)
        else []
    )


def _whole_repository(_call: Call, paths: list[Arg], _: str) -> Iterator[Arg]:
    return (path for path in paths if path.strip("/").count("/") == 2)


def _planned_destruction(call: Call, plans: list[Arg], _: str) -> Iterator[Arg]:
    invocation = call.invocation
    yield from (plan for plan in plans if invocation.read(plan) == DESTROY_PLAN)
    for name in ("TF_CLI_ARGS", "TF_CLI_ARGS_apply"):
        if "-destroy" in (invocation.env(name) or ""):
            yield arg(name, call.parsed.operands[0].span)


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
