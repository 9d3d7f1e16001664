"""How a program's use of files is described."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from interlock.model.effects import Access
from interlock.model.text import Arg, arg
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


READS = frozenset({Access.READ})
WRITES = frozenset({Access.OVERWRITE, Access.EDIT})
ANYTHING = frozenset(Access)


def each(access: Access, words: Iterable[Arg], is_recursive: bool = False) -> Iterator[Touch]:
    return (Touch(access, word, is_recursive) for word in words)


def inside(folder: Arg | None, name: str, source: Arg) -> Arg:
    """The path of `name` in `folder`, or in the working folder. `source` is the word that gave the name."""
    if folder is None:
        return arg(f"./{name}", source.span)
    return arg(f"{folder}/{name}", folder.span)


def by_program(table: dict[str, Usage]) -> dict[str, Usage]:
    """Spread a table whose keys list several programs between spaces."""
    return {program: usage for programs, usage in table.items() for program in programs.split()}
