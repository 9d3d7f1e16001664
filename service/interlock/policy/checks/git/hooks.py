"""Ways to switch a repository's hooks off."""

import re
from collections.abc import Callable, Iterator

from interlock.model.text import Arg, arg, is_unknown
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git.config import is_false, setting

_HOOK_FOLDER = re.compile(r"(?!/tmp/|/dev/)(?:.*/)?\.?(?:git[-_]?)?(?:hooks|husky)(?:/_)?/?")
"""A path that is named as a folder of hooks is, such as `.githooks` or `.husky/_`."""
_TAKES_AWAY_EXECUTE = re.compile(r"-[rw]*x|\b0?[0246][0-7]{2}\b")
_SKIPS_HOOKS: dict[str, Callable[[str], bool]] = {
    "HUSKY": lambda value: value == "0",
    "HUSKY_SKIP_HOOKS": lambda value: value in ("1", "true"),
    "LEFTHOOK": lambda value: value in ("0", "false"),
    "LEFTHOOK_EXCLUDE": bool,
    "SKIP": bool,
    "OVERCOMMIT_DISABLE": lambda value: not is_false(value),
    "SKIP_SIMPLE_GIT_HOOKS": lambda value: value == "1",
}
"""For each hook manager's variable, whether a value makes it skip hooks."""


def _stored_hook_path(command_line: CommandLine, _operands: list[Arg], _project: str) -> list[Arg]:
    match setting(command_line):
        case ("core.hookspath", path) if not (is_unknown(path) or _HOOK_FOLDER.fullmatch(path)):
            return [path]
    return []


def _hooks_disabled(command_line: CommandLine, _operands: list[Arg], _project: str) -> Iterator[Arg]:
    invocation, verb = command_line.invocation, command_line.parsed.operands[0]
    if paths := command_line.config.get("core.hookspath"):
        path = paths[-1]
        is_set_by_earlier_step = path.span[1] < invocation.argv[0].span[0]
        installs_hooks = is_set_by_earlier_step and _HOOK_FOLDER.fullmatch(path)
        is_default = path.removeprefix("./").rstrip("/") == ".git/hooks"
        if not (installs_hooks or is_default):
            yield arg(f"core.hooksPath={path}", verb.span)
    for name, skips in _SKIPS_HOOKS.items():
        value = invocation.env(name)
        if value is not None and skips(value):
            yield arg(f"{name}={value}", verb.span)


def _hooks_removed(command_line: CommandLine, hooks: list[Arg], _project: str) -> list[Arg]:
    if command_line.program == "chmod":
        mode = " ".join(command_line.invocation.argv[1:3])
        return hooks if _TAKES_AWAY_EXECUTE.search(mode) else []
    if command_line.program == "mv":  # A move onto a hook installs one.
        source = command_line.parsed.operands[0]
        return hooks if ".git/hooks" in source or ".husky" in source else []
    return hooks


CHECKS = {
    "stored-hook-path": Check(_stored_hook_path, mentions="hookspath"),
    "hooks-disabled": Check(
        _hooks_disabled, mentions="|".join(["hookspath", *(rf"{name.lower()}\+?=" for name in _SKIPS_HOOKS)])
    ),
    "hooks-removed": Check(_hooks_removed),
}
