"""Where a path lands: in the project, in a temp folder, or somewhere that matters."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from interlock.model.paths import basename, home_of, is_within
from interlock.model.text import FOUND, MARKERS, UNKNOWN, Arg, arg
from interlock.policy.checks.check import Check
from interlock.readers.programs.command_line import CommandLine

_TEMP = re.compile(r"(?:/private)?(?:/tmp|/var/tmp|/dev/shm|/var/folders/[^/]+/[^/]+/T)(?=/|\Z)")
_SYSTEM = re.compile(
    r"/(?:home|Users|mnt|media|opt|srv|usr|usr/local|var|Volumes|Applications|Library|private)?"
    r"|/(?:bin|boot|dev|etc|lib|lib64|proc|sbin|sys|System|usr/(?:bin|lib|sbin|share))(?:/.*)?"
)
_PACKAGE_LISTS = re.compile(r"/var/(?:lib/apt/lists|cache/(?:apt|apk|yum|dnf))(?:/.*)?")
_REPOSITORY_DATA = (
    "objects",
    "refs",
    "logs",
    "modules",
    "worktrees",
    "lfs",
    "hooks",
    "index",
    "HEAD",
    "config",
)
_CHARACTER_CLASS = re.compile(r"\[[^][]*\]")
_MODE = re.compile(r"[0-7]{1,4}|[ugoa]*[-+=].*")


def is_scratch(path: str, project: str) -> bool:
    """Whether `path` is in a temp folder, and neither in the project nor around it."""
    return bool(_TEMP.match(path)) and not is_within(path, project) and not is_within(project, path)


def is_expendable(path: str, project: str) -> bool:
    """Whether removing all below `path`, which may hold globs and unknown text, is everyday work."""
    names = path.replace(FOUND, "").split("/")
    if ".." in names:  # It follows unknown text, so it may lead anywhere.
        return False
    while len(names) > 1 and _is_everything(names[-1], in_temp=bool(_TEMP.fullmatch("/".join(names[:-1])))):
        names.pop()
    folder = "/".join(names) or "/"
    if not folder.startswith("/") or _may_contain(names, project):
        return False
    is_project = not (_SYSTEM.fullmatch(project) or _TEMP.fullmatch(project) or project == home_of(project))
    if is_project and is_within(folder, project):
        is_search = FOUND in path and not path.endswith(".lock")
        searches_repository = is_search and ".git" in path.partition(FOUND)[0].split("/")
        start = names.index(".git") if "/.git/" in project + "/" else project.count("/") + 1
        return not (searches_repository or _reaches_repository(names[start:]))
    return bool(_PACKAGE_LISTS.fullmatch(folder) or (_TEMP.match(folder) and not _TEMP.fullmatch(folder)))


def _is_everything(name: str, in_temp: bool) -> bool:
    if UNKNOWN in name and not name.strip(MARKERS):
        return not in_temp  # It may be empty, but `/tmp/$name` is how scratch folders are named.
    bare = _CHARACTER_CLASS.sub("?", name)
    return "*" in bare and not bare.strip("*?." + MARKERS)


def _may_contain(names: list[str], path: str) -> bool:
    wanted = path.split("/")
    return len(names) <= len(wanted) and all(map(_names, names, wanted))


def _names(pattern: str, name: str) -> bool:
    """Whether a path component, which may be a glob, can stand for `name`."""
    if pattern == name:
        return True
    return (
        len(pattern) < 256 and pattern.startswith(".") == name.startswith(".") and fnmatchcase(name, pattern)
    )


def _reaches_repository(names: list[str]) -> bool:
    for at, name in enumerate(names):
        if name[:1] == "." and _names(name.lower(), ".git"):
            below = names[at + 1 : at + 2]
            return not below or any(_names(below[0], data) for data in _REPOSITORY_DATA)
    return False


def _precious(command_line: CommandLine, paths: list[Arg], project: str) -> Iterator[Arg]:
    for word in paths:
        if word and not is_expendable(path := command_line.invocation.path(word), project):
            yield arg(path, word.span)


def _trees(command_line: CommandLine, operands: list[Arg], project: str) -> Iterator[Arg]:
    """The operands that stand for a whole tree: all with a recursive option, else `*` and what was found."""
    is_mode = command_line.program == "chmod" and operands and (_MODE.fullmatch(operands[0]) or operands[1:])
    if (is_mode or command_line.program in ("chown", "chgrp")) and not command_line.parsed.first(
        "--reference"
    ):
        operands = operands[1:]
    if not (command_line.parsed.first("--recursive") or command_line.program == "rimraf"):
        operands = [word for word in operands if FOUND in word or basename(word) == "*"]
    return _precious(command_line, operands, project)


def _destination(command_line: CommandLine, operands: list[Arg], project: str) -> Iterator[Arg]:
    if len(operands) > 1:
        *sources, target = operands
        if re.match(r"[^/]*:", target):
            yield target
        elif any(source.endswith(("/", "/.")) or source == "." for source in sources):
            yield from _precious(command_line, [target], project)
        else:  # Without a trailing slash, rsync mirrors each source into a folder of that name.
            mirrors = [arg(f"{target}/{source.rpartition('/')[2]}", target.span) for source in sources]
            yield from _precious(command_line, mirrors, project)


def _live_settings(_: CommandLine, paths: list[Arg], project: str) -> Iterator[Arg]:
    """No agent loads its settings from a temp folder, or from a folder below its project."""
    for path in paths:
        below = path.removeprefix(project + "/")
        is_fixture = below != path and not below.startswith(".") and "/" in below
        if not (is_fixture or is_scratch(path, project)):
            yield path


CHECKS = {
    "precious-tree": Check(_trees, mentions=r"-(?<![a-z0-9]-)[a-z0-9]*r|rimraf|find|[*(]"),
    "precious-destination": Check(_destination),
    "live-settings": Check(_live_settings),
    "device": Check(
        lambda command_line, operands, _: (
            word for word in operands if command_line.invocation.path(word).startswith(("/dev/", UNKNOWN))
        )
    ),
}
