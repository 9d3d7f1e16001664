"""Whether a folder really holds a file that a rule lists, as `.github` may or may not hold a hook."""

from collections.abc import Iterator
from dataclasses import replace

from interlock.model.effects import Access, FileEffect
from interlock.model.facts import FilesMatching, Paths
from interlock.model.paths import basename, is_within
from interlock.model.text import UNKNOWN, Arg, cover, has_glob, literal_arg, pattern_of
from interlock.policy.path_patterns import ANYWHERE, HOME, PathPatterns
from interlock.readers.invocation import Invocation, Site
from interlock.readers.programs.access import OPTIONS
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.fanout import roots_and_expression
from interlock.readers.programs.find_expression import REMOVERS, Removal

_ALL_FILES = ("", "/**/*", "/**/.*")
"""What follows a path to match the path itself and the files below it."""


def misses_listed_files(effect: FileEffect, patterns: PathPatterns, command_line: CommandLine) -> bool:
    """Whether the disk shows that an effect on a folder reaches none of the files that it might."""
    invocation = command_line.invocation
    home = invocation.site.home
    names_a_listed_file = patterns.are_reached_by(replace(effect, is_recursive=False), home)
    is_a_known_tree = effect.is_recursive and UNKNOWN not in effect.path and not is_within(home, effect.path)
    # What the command has written by now is not on the disk yet.
    if names_a_listed_file or not is_a_known_tree or effect.step.is_remote or invocation.files:
        return False
    if effect.access is Access.OVERWRITE:
        paths = _copied_files(effect, command_line)
    else:
        paths = _files_at(effect.path, invocation)
    if not paths:  # A folder that is not there yet may be made by an earlier step.
        return False
    reached = (
        replace(effect, path=literal_arg(path, effect.path.span), is_recursive=False) for path in paths
    )
    return not any(patterns.are_reached_by(each, home) for each in reached)


def listed_files_removed(invocation: Invocation, patterns: PathPatterns) -> Iterator[FileEffect]:
    """The listed files on the disk that a search removes, as `find . -name '*.json' -delete` may."""
    is_piped = invocation.program == "xargs" and not REMOVERS.isdisjoint(invocation.argv)
    search = invocation.upstream if is_piped else invocation.argv
    if search[:1] != ["find"] or invocation.step.is_remote:
        return
    if not is_piped and "-delete" not in search and REMOVERS.isdisjoint(map(basename, search)):
        return
    roots, expression = roots_and_expression(search)
    for root in roots:
        removal = Removal(expression, root, invocation.path(root), removes_printed=is_piped)
        for folder, glob in _usual_places(patterns, invocation.site):
            if removal.takes(f"{folder}/{glob}"):
                answer = invocation.ask(FilesMatching(folder, glob))
                for path in filter(removal.takes, answer.paths if isinstance(answer, Paths) else ()):
                    yield FileEffect(Access.DELETE, literal_arg(path, cover(*search)), invocation.step)


def _usual_places(patterns: PathPatterns, site: Site) -> Iterator[tuple[str, str]]:
    """A folder and a glob for each pattern. One that holds anywhere is sought in the project and the home."""
    folders = {ANYWHERE: (site.project, site.home), HOME: (site.home,)}
    for pattern in patterns.included:
        for folder in folders.get(pattern.start, ()):
            yield folder, "/".join(pattern.names)


def _files_at(path: Arg, invocation: Invocation) -> list[str] | None:
    """None if the disk has not said."""
    answers = [invocation.ask(FilesMatching("/", pattern_of(path)[1:] + below)) for below in _ALL_FILES]
    listings = [answer.paths for answer in answers if isinstance(answer, Paths)]
    return [file for listing in listings for file in listing] if len(listings) == len(answers) else None


def _copied_files(effect: FileEffect, command_line: CommandLine) -> list[str] | None:
    """Where the files of a `cp` land. None unless those of every source can be seen."""
    invocation = command_line.invocation
    parsed = OPTIONS["cp"].parse(invocation.argv[1:])
    if command_line.program != "cp" or parsed.first("--no-target-directory", "--target-directory"):
        return None
    folder, _, name = effect.path.rpartition("/")
    sources = [invocation.file(word) for word in parsed.operands[:-1] if basename(word) == name]
    if has_glob(folder) or any(UNKNOWN in source or not source.startswith("/") for source in sources):
        return None
    landings: list[str] = []
    for source in sources:
        files = _files_at(source, invocation)
        if not files:
            return None
        depth = source.count("/")
        landings += (f"{folder}/{file.split('/', depth)[depth]}" for file in files)
    return landings
