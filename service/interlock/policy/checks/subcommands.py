"""What a tool's subcommand really asks for."""

import re
from collections.abc import Iterator

from interlock.model.text import UNKNOWN, Arg, arg
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.outputs import DESTROY_PLAN

_HARMLESS_VERBS = frozenset({"help", "describe", "show", "list", "read", "get", "create", "call", "invoke"})
_WHOLE_REPOSITORY = re.compile(r"(?:https?://[^/]+)?(?:/api/v[34])?/?(?:repos/[^/]+/[^/]+|projects/[^/]+)/?")
_TERRAFORM_ARGUMENTS = ("TF_CLI_ARGS", "TF_CLI_ARGS_apply")


def _not_help(command_line: CommandLine, rest: list[Arg], _: str) -> Iterator[Arg]:
    """The subcommand's last word, unless it is asked about, is a name, or acts on the tool's own settings."""
    operands = command_line.parsed.operands
    *before, verb = operands[: len(operands) - len(rest)]
    if rest[:1] != ["help"] and before[:1] != ["config"] and _HARMLESS_VERBS.isdisjoint(before):
        yield verb


def _hidden_subcommand(_command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    verbs = operands[:2] if operands[:1] == ["token"] else operands[:1]
    return (word for word in verbs if UNKNOWN in word)


def _whole_repository(_command_line: CommandLine, paths: list[Arg], _: str) -> Iterator[Arg]:
    return (path for path in paths if _WHOLE_REPOSITORY.fullmatch(path))


def _variables_with(option: str, command_line: CommandLine) -> Iterator[Arg]:
    for name in _TERRAFORM_ARGUMENTS:
        if option in (command_line.invocation.env(name) or ""):
            yield arg(name, command_line.parsed.operands[0].span)


def _planned_destruction(command_line: CommandLine, plans: list[Arg], _: str) -> Iterator[Arg]:
    yield from (plan for plan in plans if command_line.invocation.read(plan) == DESTROY_PLAN)
    yield from _variables_with("-destroy", command_line)


def _answered_yes(command_line: CommandLine, rest: list[Arg], _: str) -> Iterator[Arg]:
    """Terraform's question is answered by its input, by a variable, or by an option that is passed on."""
    invocation = command_line.invocation
    if (invocation.stdin or "").startswith("yes") or invocation.upstream[:1] == ["yes"]:
        yield command_line.parsed.operands[0]
    yield from (word for word in rest if word.lstrip("-") == "auto-approve")
    yield from _variables_with("-auto-approve", command_line)


CHECKS = {
    "not-help": Check(_not_help),
    "hidden-subcommand": Check(_hidden_subcommand, mentions=r"interlock +(?:token +)?[$`]|xargs"),
    "whole-repository": Check(_whole_repository),
    "planned-destruction": Check(_planned_destruction),
    "answered-yes": Check(_answered_yes),
}
