"""Commands that move or delete refs, or the records by which lost commits are found."""

import re
from collections.abc import Iterator

from interlock.model.text import UNKNOWN, Arg, arg
from interlock.policy.checks.check import Check
from interlock.policy.checks.places import is_expendable, is_scratch
from interlock.readers.programs.command_line import CommandLine

_NAMING_FIRST_BRANCH = (["main"], ["master"], ["master", "main"])
"""The operands of the `git branch -M` with which a new repository's only branch is named."""
_AT_ONCE = re.compile(r"now|all|0|[0-9]+[. ]?(?:seconds?|minutes?)(?:[. ]ago)?")
_CHANGES_REF = re.compile(rf"(?<![^\s{UNKNOWN}])(?:delete|update) |^[ \t]*{UNKNOWN}", re.MULTILINE)
"""In the input of `git update-ref --stdin`: an instruction that changes a ref, or one that is not known."""
_CHANGE_NO_CONTENT = frozenset({"chmod", "chown", "chgrp", "chattr", "touch", "mkdir"})


def _overwrites_branch(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    parsed = command_line.parsed
    if parsed.first("--delete", "-D", "--list", "--set-upstream-to"):
        return []
    if parsed.first("-M") and operands in _NAMING_FIRST_BRANCH:
        return []
    if parsed.first("-M", "-C", "--move", "--copy"):
        return operands[-1:]
    return operands[:1]


def _is_local(ref: str) -> bool:
    return ref.startswith(("refs/heads/", "refs/stash", "refs/*", UNKNOWN)) or not ref.startswith("refs/")


def _fetches_over_branch(command_line: CommandLine, operands: list[Arg], _project: str) -> Iterator[Arg]:
    parsed = command_line.parsed
    for refspec in operands[1:]:
        destination = refspec.partition(":")[2]
        is_forced = refspec.startswith("+") or parsed.first("--force")
        prunes = parsed.first("--prune") and "*" in destination
        if destination and _is_local(destination) and (is_forced or prunes):
            yield refspec


def _updates_ref(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    if option := command_line.parsed.first("--stdin"):
        script = command_line.invocation.stdin
        changes_refs = script is None or _CHANGES_REF.search(script)
        return [arg("the refs on standard input", option.span)] if changes_refs else []
    if not operands or operands[0].startswith("refs/remotes/"):
        return []
    ref, *values = operands
    if command_line.parsed.first("-d"):
        return [ref]
    must_be_new = len(values) > 1 and not values[1].strip("0")  # The old value is empty, or all zeros.
    return [ref] if values and _is_local(ref) and not must_be_new else []


def _prunes_now(command_line: CommandLine, _operands: list[Arg], _project: str) -> list[Arg]:
    config = command_line.config
    prune_dates = command_line.parsed.all("--prune") or config.get("gc.pruneexpire", [])
    reflog_dates = [values[-1] for key, values in config.items() if key.startswith("gc.reflogexpire")]
    return [date for date in prune_dates[-1:] + reflog_dates if _AT_ONCE.fullmatch(date.lower())]


def _own_files(command_line: CommandLine, paths: list[Arg], project: str) -> list[Arg]:
    """Those that are in no scratch repository, and that `fs.recursive-delete` does not already guard."""
    if command_line.program in _CHANGE_NO_CONTENT:
        return []
    if command_line.program == "rm" and command_line.parsed.first("--recursive"):
        paths = [path for path in paths if is_expendable(path, project, command_line.invocation.site.home)]
    return [path for path in paths if not is_scratch(path, project)]


CHECKS = {
    "overwrites-branch": Check(_overwrites_branch),
    "fetches-over-branch": Check(_fetches_over_branch, mentions=":"),
    "updates-ref": Check(_updates_ref),
    "prunes-now": Check(_prunes_now),
    "own-files": Check(_own_files),
}
