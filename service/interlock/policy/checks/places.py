"""Where a path lands: in the project, in a temp folder, or somewhere that matters."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from interlock.model.paths import TEMP_FOLDER, basename, home_of, is_temp, is_within
from interlock.model.text import FOUND, MARKERS, UNKNOWN, Arg, arg, has_glob
from interlock.policy.checks.check import Check
from interlock.readers.programs.access.copying import is_remote
from interlock.readers.programs.command_line import CommandLine

_SYSTEM = re.compile(
    r"/(?:home|Users|mnt|media|opt|srv|usr|usr/local|var|Volumes|Applications|Library|private)?"
    r"|/(?:bin|boot|dev|etc|lib|lib64|proc|sbin|sys|System|usr/(?:bin|lib|sbin|share))(?:/.*)?"
    r"|/mnt/[a-z](?:/Users|/(?:Windows|Program Files[^/]*)(?:/.*)?)?"  # A Windows drive, as WSL spells it.
)
_PACKAGE_LISTS = re.compile(r"/var/(?:lib/apt/lists|cache/(?:apt|apk|yum|dnf))(?:/.*)?")
_REPOSITORY_DATA = "objects refs logs modules worktrees lfs hooks index HEAD config".split()
_CHARACTER_CLASS = re.compile(r"\[[^][]*\]")
_LETTER_IN_EITHER_CASE = re.compile(r"\[([a-z])\1\]", re.IGNORECASE)
_LONGEST_GLOB = 255
"""A longer one is not tried, and may stand for any name."""
_PER_USER_FOLDERS = (".config", ".local", ".cache")
_MODE = re.compile(r"[0-7]{1,4}|[ugoa]*[-+=].*")


def is_scratch(path: str, project: str) -> bool:
    """Whether `path` is in a temp folder, and neither in the project nor around it."""
    return is_temp(path) and not is_within(path, project) and not is_within(project, path)


def is_expendable(path: str, project: str, home: str) -> bool:
    """Whether removing all below `path`, which may hold globs and unknown text, is everyday work."""
    names = path.replace(FOUND, "").split("/")
    if ".." in names:  # It follows unknown text, so it may lead anywhere.
        return False
    while len(names) > 1 and _is_everything(
        names[-1], in_temp=bool(TEMP_FOLDER.fullmatch("/".join(names[:-1])))
    ):
        names.pop()
    folder = "/".join(names) or "/"
    if not folder.startswith("/") or _may_contain(names, project) or _may_contain(names, home):
        return False
    if _is_a_project(project, home) and is_within(folder, project):
        return not _harms_repository(path, names, project)
    if _is_in_home(folder, home):
        return False
    is_below_temp = is_temp(folder) and not TEMP_FOLDER.fullmatch(folder)
    return bool(is_below_temp or _PACKAGE_LISTS.fullmatch(folder))


def _is_a_project(folder: str, home: str) -> bool:
    """An agent may be started in any folder, but one such as `~` or `/etc` is not its own to clear."""
    return not (
        _SYSTEM.fullmatch(folder) or TEMP_FOLDER.fullmatch(folder) or folder in (home, home_of(folder))
    )


def _is_in_home(path: str, home: str) -> bool:
    """A home can be in a temp folder, and on Windows a temp folder is in the home."""
    if is_temp(path) and not is_temp(home):
        return False
    return is_within(path, home) and home != "/" and not TEMP_FOLDER.fullmatch(home)


def _harms_repository(path: str, names: list[str], project: str) -> bool:
    is_search = FOUND in path and not path.endswith(".lock")
    if is_search and ".git" in path.partition(FOUND)[0].split("/"):
        return True
    start = names.index(".git") if "/.git/" in project + "/" else project.count("/") + 1
    return _reaches_repository(names[start:])


def _is_everything(name: str, in_temp: bool) -> bool:
    if UNKNOWN in name and not name.strip(MARKERS):
        return not in_temp  # It may be empty, but `/tmp/$name` is how scratch folders are named.
    bare = _CHARACTER_CLASS.sub("?", _LETTER_IN_EITHER_CASE.sub(r"\1", name))
    return "*" in bare and not bare.strip("*?." + MARKERS)


def _may_contain(names: list[str], path: str) -> bool:
    wanted = path.split("/")
    return len(names) <= len(wanted) and all(map(_names, names, wanted))


def _names(pattern: str, name: str) -> bool:
    """Whether a path component, which may be a glob, can stand for `name`."""
    if pattern == name:
        return True
    if pattern.startswith(".") != name.startswith("."):
        return False
    return has_glob(pattern) if len(pattern) > _LONGEST_GLOB else fnmatchcase(name, pattern)


def _reaches_repository(names: list[str]) -> bool:
    for at, name in enumerate(names):
        if name[:1] == "." and _names(name.lower(), ".git"):
            below = names[at + 1 : at + 2]
            return not below or any(_names(below[0], data) for data in _REPOSITORY_DATA)
    return False


def _precious(command_line: CommandLine, paths: list[Arg], project: str) -> Iterator[Arg]:
    invocation = command_line.invocation
    for word in paths:
        if word and not is_expendable(path := invocation.path(word), project, invocation.site.home):
            yield arg(path, word.span)


def _trees(command_line: CommandLine, operands: list[Arg], project: str) -> Iterator[Arg]:
    """The operands that stand for a whole tree: all with a recursive option, else `*` and what was found."""
    program, parsed = command_line.program, command_line.parsed
    if operands and not parsed.first("--reference"):
        starts_with_mode = program == "chmod" and (_MODE.fullmatch(operands[0]) or len(operands) > 1)
        if starts_with_mode or program in ("chown", "chgrp"):
            operands = operands[1:]
    if not (parsed.first("--recursive") or program in ("rimraf", "del-cli")):
        operands = [word for word in operands if FOUND in word or _is_wide_glob(word)]
    return _precious(command_line, operands, project)


def _is_wide_glob(word: str) -> bool:
    return basename(word) == "*" or "**/" in word


def _destination(command_line: CommandLine, operands: list[Arg], project: str) -> Iterator[Arg]:
    if len(operands) < 2:
        return
    *sources, target = operands
    if is_remote(target):
        # The loss is the same on any host, so one that is not known leaves no doubt about it.
        host, _, path = target.partition(":")
        yield arg(f"HOST:{path}", target.span) if UNKNOWN in host else target
    elif any(source.endswith(("/", "/.")) or source == "." for source in sources):
        yield from _precious(command_line, [target], project)
    else:  # Without a trailing slash, rsync mirrors each source into a folder of that name.
        mirrors = [arg(f"{target}/{basename(source)}", target.span) for source in sources]
        yield from _precious(command_line, mirrors, project)


def _in_use(command_line: CommandLine, paths: list[Arg], project: str) -> Iterator[Arg]:
    """A user's own files are not in a temp folder, nor in a project's `.config` or the like."""
    home = command_line.invocation.site.home
    for path in paths:
        if _is_a_project(project, home) and path.removeprefix(f"{project}/") in _PER_USER_FOLDERS:
            continue
        if _is_in_home(path, home) or not is_scratch(path, project):
            yield path


def _live_settings(command_line: CommandLine, paths: list[Arg], project: str) -> Iterator[Arg]:
    """No agent loads its settings from a folder below its project either."""
    for path in _in_use(command_line, paths, project):
        below = path.removeprefix(f"{project}/")
        is_fixture = below != path and not below.startswith(".") and "/" in below
        if not is_fixture:
            yield path


def _outside_project(command_line: CommandLine, paths: list[Arg], project: str) -> Iterator[Arg]:
    home = command_line.invocation.site.home
    return (path for path in paths if UNKNOWN not in path and not is_expendable(path, project, home))


def _sources(command_line: CommandLine, selected: list[Arg], _: str) -> Iterator[Arg]:
    """The operands that a copier copies from."""
    parsed = command_line.parsed
    target = None if parsed.first("--target-directory") or len(parsed.operands) < 2 else parsed.operands[-1]
    return (word for word in selected if word is not target)


def _in_work_tree(command_line: CommandLine, selected: list[Arg], _: str) -> list[Arg]:
    """The paths that git changes in the work tree, and not only in the index."""
    parsed = command_line.parsed
    is_only_in_index = parsed.first("--staged") and not parsed.first("--worktree")
    return [] if is_only_in_index and parsed.operands[0] == "restore" else selected


def _devices(command_line: CommandLine, operands: list[Arg], _: str) -> Iterator[Arg]:
    return (word for word in operands if command_line.invocation.path(word).startswith(("/dev/", UNKNOWN)))


CHECKS = {
    "precious-tree": Check(_trees, mentions=r"(?:^|[^a-z0-9])-[a-z0-9]*r|rimraf|del-cli|find|[*(]"),
    "precious-destination": Check(_destination),
    "in-use": Check(_in_use),
    "live-settings": Check(_live_settings, looks_into_folders=True),
    "outside-project": Check(_outside_project),
    "source": Check(_sources),
    "in-work-tree": Check(_in_work_tree),
    "device": Check(_devices),
}
