"""The part of a rule that is code."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from interlock.model.text import Arg
from interlock.readers.programs.command_line import CommandLine


@dataclass(frozen=True, slots=True)
class Check:
    """The part of a rule that is code."""

    causes: Callable[[CommandLine, list[Arg], str], Iterable[Arg]]
    """Given a command line, the operands or paths that the rule selected, and the project: those at fault."""
    words: tuple[str, ...] = ()
    """The check finds nothing in text that has none of these words."""
    mentions: str = ""
    """A pattern for RE2. The check finds nothing in text that lacks it, unquoted and in lower case."""
    looks_into_folders: bool = False
    """Whether a folder is spared when the disk shows that it holds none of the rule's files."""
