"""How a program's use of files is described."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from interlock.model.effects import Access
from interlock.model.paths import basename
from interlock.model.text import Arg, escape_globs, pattern_of, with_pattern
from interlock.readers.invocation import Invocation
from interlock.readers.programs.options import Options, Parsed


class Touch(NamedTuple):
    """One file effect, with the path as the command spells it."""

    access: Access
    word: Arg
    is_recursive: bool = False


@dataclass(frozen=True, slots=True)
class Usage:
    """A program's options, and what they make it do to files."""

    options: Options
    touches: Callable[[Parsed, Invocation], Iterable[Touch]]
    accesses: frozenset[Access]
    """Every kind of access that `touches` can give."""
    has_more_options: bool = False
    """Whether its table may lack an option that takes a value, which would then pass for the target."""
    changes_with: re.Pattern[str] | None = None
    """It changes no file unless this is found in its arguments, in lower case. None if it always may."""


READS = frozenset({Access.READ})
OVERWRITES = frozenset({Access.OVERWRITE})
WRITES = frozenset({Access.OVERWRITE, Access.EDIT})
ANYTHING = frozenset(Access)


def each(access: Access, words: Iterable[Arg], is_recursive: bool = False) -> Iterator[Touch]:
    return (Touch(access, word, is_recursive) for word in words)


def inside(folder: Arg | None, name: Arg) -> Arg:
    """The path of `name` in `folder`, or in the working folder."""
    if folder is None:
        return name
    return with_pattern(f"{folder}/{name}", f"{pattern_of(folder)}/{pattern_of(name)}", folder.span)


def suffixed(path: Arg, suffix: str) -> Arg:
    """The path of a file's backup."""
    return with_pattern(path + suffix, pattern_of(path) + escape_globs(suffix), path.span)


def last_name(path: Arg) -> Arg:
    return with_pattern(basename(path), basename(pattern_of(path)), path.span)


def any_option(options: Options, *names: str) -> re.Pattern[str]:
    """Finds the named options in lower-case text, however they are spelled, clustered or abbreviated."""
    regexes = set()
    for spelling, option in options.spellings.items():
        if option.name in names and spelling.startswith("--"):
            regexes.add(spelling[: len("--x")] if options.abbreviates else spelling)
        elif option.name in names:
            regexes.add(rf"-(?<![a-z0-9-]-)[a-z0-9]*{spelling[1].lower()}")
    return re.compile("|".join(sorted(regexes)))


def by_program(table: dict[str, Usage]) -> dict[str, Usage]:
    """Spread a table whose keys list several programs between spaces."""
    return {program: usage for programs, usage in table.items() for program in programs.split()}
