"""Commands that throw uncommitted changes away."""

import re

from interlock.model.text import WORK_TREE_DIFF, Arg, Unresolved
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git.config import is_false
from interlock.readers.programs.git.options import RESET_MODES

# `git checkout NAME` switches branch or overwrites a file. Without the disk, only the name can say which.
_NO_REF_CAN_BE = re.compile(r"^[./:]|/\.|/$|[*?[\\ ]")
_BRANCH_PREFIX = re.compile(
    r"(?:origin|upstream|refs|tags|feat|feature|fix|bugfix|hotfix|chore|release|releases|topic|deps|dependabot"
    r"|renovate|bump|wip|pr|users?)/"
)
_VERSION_ENDING = re.compile(r"\.(?:x|(?:rc|dev|beta|alpha)\d*|final|post\d+)$")
_FILE_ENDING = re.compile(r"\.[a-z][a-z0-9]{0,9}$")
_FILE_NAME = re.compile(
    r"(?:^|/)(?:[A-Z][a-z]+file(?:\.\w+)?|README|LICENSE|CHANGELOG|CODEOWNERS|VERSION|BUILD)$"
)
_SOURCE_FOLDER = re.compile(r"(?:src|lib|tests|pkg|cmd|internal|packages|scripts|vendor)(?:/|$)")


def _reset_mode(mode: str) -> Check:
    """Of several modes, git takes the last."""

    def causes(command_line: CommandLine, _operands: list[Arg], _project: str) -> list[Arg]:
        given = command_line.parsed.given
        modes = [name for name in given if name in RESET_MODES]
        return [given[mode]] if modes and modes[-1] == mode else []

    shortest_spelling = mode[: len("--h")]
    return Check(causes, mentions=shortest_spelling)


def _looks_like_path(word: str) -> bool:
    if _NO_REF_CAN_BE.search(word):
        return True
    if _BRANCH_PREFIX.match(word):
        return False
    has_file_ending = _FILE_ENDING.search(word) and not _VERSION_ENDING.search(word)
    return bool(has_file_ending or _FILE_NAME.search(word) or _SOURCE_FOLDER.match(word))


def _checked_out_paths(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    parsed = command_line.parsed
    if option := parsed.first("--patch", "--pathspec-from-file"):
        return [option]
    if parsed.separator is not None:
        return parsed.operands[max(parsed.separator, 1) :]
    if parsed.first("-b", "-B", "--orphan", "--detach", "--track"):
        return []
    if len(operands) == 2 and isinstance(operands[0], Unresolved) and not operands[0].quoted:
        operands = operands[1:]  # It may as well be an option, or nothing.
    if len(operands) > 1:
        return operands[1:]
    if parsed.first("--ours", "--theirs"):
        return operands
    return [word for word in operands if _looks_like_path(word)]


def _restored_paths(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    parsed = command_line.parsed
    if parsed.first("--staged") and not parsed.first("--worktree"):
        return []
    if operands:
        return operands
    option = parsed.first("--patch", "--pathspec-from-file")
    return [option] if option else []


def _cleans(command_line: CommandLine, _operands: list[Arg], _project: str) -> list[Arg]:
    if option := command_line.parsed.first("--force", "--interactive"):
        return [option]
    requires_force = command_line.config.get("clean.requireforce", ["true"])[-1]
    return command_line.parsed.operands[:1] if is_false(requires_force) else []


def _reverses_diff(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    """A diff that was saved to a file first is not lost, so only streams count."""
    invocation = command_line.invocation
    patches: list[str] = [*operands] or ["-"]
    streams = [name for name in patches if name == "-" or name.startswith("/dev/")]
    return invocation.argv[-1:] if WORK_TREE_DIFF in map(invocation.read, streams) else []


def _overwrites_with_commit(command_line: CommandLine, operands: list[Arg], _project: str) -> list[Arg]:
    """A redirect of `git show REVISION:PATH` onto that same path."""
    invocation = command_line.invocation
    match invocation.upstream:
        case ["git", "show" | "cat-file", *words] if not invocation.appends:
            shown = next((word for word in words if not word.startswith("-") and word != "blob"), "")
            _, has_path, path = shown.partition(":")
            if has_path and invocation.path(path) == invocation.path(operands[0]):
                return operands[:1]
    return []


CHECKS = {
    "reset-hard": _reset_mode("--hard"),
    "reset-merge": _reset_mode("--merge"),
    "checked-out-paths": Check(
        _checked_out_paths, mentions=r"checkout\s+(?:[^-\s]|-[^b]|-b\S)|\s-(?:-|[a-z0-9]*p)"
    ),
    "restored-paths": Check(_restored_paths),
    "cleans": Check(_cleans),
    "reverses-diff": Check(_reverses_diff),
    "overwrites-with-commit": Check(_overwrites_with_commit, words=("show", "cat-file"), mentions=":"),
}
