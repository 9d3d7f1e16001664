"""The files that a step reaches through links: those on the disk, and those that the command makes."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from interlock.model.effects import Access, FileEffect
from interlock.model.facts import Answer, OtherNames, Paths, Pathspec, Question
from interlock.model.paths import SOME_HOME, basename, lineage, resolve
from interlock.model.text import UNKNOWN, Arg, cover, escape_globs, literal_arg, pattern_of, relocated
from interlock.readers.programs.access.copying import USAGES
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.options import Parsed

REPLACE_LINKS = frozenset({"mv", "ln", "install"})
"""Programs that put a new file in place of a link, where others write to the file that it leads to."""
_TAKES_CONTENT = (Access.OVERWRITE, Access.DELETE)


def effects_on_other_names(
    effects: list[FileEffect], command_line: CommandLine, ask: Callable[[Question], Answer | None]
) -> Iterator[FileEffect]:
    """What is destroyed, under the names that links on the disk lead to.

    An append or an edit loses nothing, and so is no cause to look at the disk.
    """
    groups: dict[tuple[Access, bool, bool], list[FileEffect]] = defaultdict(list)
    for effect in effects:
        if effect.access in _TAKES_CONTENT and _can_be_looked_up(effect):
            groups[effect.access, effect.is_recursive, _follows_last_link(effect, command_line)].append(
                effect
            )
    for (_, _, follows_link), alike in groups.items():
        paths = tuple(_pathspec(effect.path) for effect in alike)
        answer = ask(OtherNames(command_line.invocation.site.project, paths, follows_link))
        for name in answer.paths if isinstance(answer, Paths) else ():
            yield replace(alike[0], path=literal_arg(name, cover(*(effect.path for effect in alike))))


def _can_be_looked_up(effect: FileEffect) -> bool:
    path = effect.path
    is_one_place = path.startswith("/") and UNKNOWN not in path and "**" not in path
    return is_one_place and not (effect.step.is_remote or path.startswith(SOME_HOME))


def _pathspec(path: Arg) -> Pathspec:
    pattern = pattern_of(path)
    return Pathspec(str(path), "" if pattern == escape_globs(path) else str(pattern))


class Links:
    """The links that a command makes. The disk cannot show them yet, though a later step may use one."""

    def __init__(self) -> None:
        self._targets: dict[str, str] = {}
        """By the path of the link."""

    def note(self, command_line: CommandLine) -> None:
        if command_line.program != "ln":
            return
        invocation = command_line.invocation
        parsed = USAGES["ln"].options.parse(invocation.argv[1:])
        starts_at_link = parsed.first("--symbolic") and not parsed.first("--relative")
        for source, name in _sources_and_names(parsed):
            link = invocation.path(name)
            if UNKNOWN not in link:
                folder = posixpath.dirname(link) if starts_at_link else invocation.path(".")
                self._targets[link] = resolve(folder, source)

    def effects_through(self, effects: list[FileEffect], command_line: CommandLine) -> Iterator[FileEffect]:
        """The same effects, on the files that the links lead to."""
        if not self._targets:
            return
        for effect in effects:
            follows_last = _follows_last_link(effect, command_line)
            for link in lineage(effect.path if follows_last else posixpath.dirname(effect.path)):
                if target := self._targets.get(link):
                    yield replace(effect, path=relocated(effect.path, link, target))
                    break


def _sources_and_names(parsed: Parsed) -> Iterator[tuple[str, str]]:
    match parsed.operands, parsed.last("--target-directory"):
        case [source], None:
            yield source, basename(source)
        case [source, place], None if basename(place) not in ("", ".", "..") and not place.endswith("/"):
            # Only the disk can tell whether `place` is the link itself, or a folder to put it in.
            yield source, place
            yield source, f"{place}/{basename(source)}"
        case ([*sources, folder], None) | (sources, folder):
            yield from ((source, f"{folder}/{basename(source)}") for source in sources)


def _follows_last_link(effect: FileEffect, command_line: CommandLine) -> bool:
    """`rm -r link` removes the link, and `rm -r link/` empties the folder that it leads to."""
    if effect.access in (Access.DELETE, Access.MOVE):
        words = (word for word in command_line.invocation.argv if word.span == effect.path.span)
        return effect.access is Access.DELETE and any(word.endswith(("/", "/.")) for word in words)
    return command_line.program not in REPLACE_LINKS
