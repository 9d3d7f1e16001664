"""An invocation with its arguments parsed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from interlock.shell.invocation import Invocation
from interlock.shell.options import Options, Parsed
from interlock.shell.text import Arg


@dataclass(slots=True)
class Call:
    program: str
    options: Options
    parsed: Parsed
    """For git, the first operand is the subcommand and the options are that subcommand's."""
    invocation: Invocation
    config: Mapping[str, list[Arg]] = field(default_factory=dict)
    """The git configuration that the command itself supplies, by key in lower case."""
    folder: str = "."
    """Where it acts, from the invocation's working folder."""
    is_first: bool = True
    """Whether nothing before it may have changed or configured its repository."""


@dataclass(frozen=True, slots=True)
class Check:
    """The part of a rule that is code."""

    causes: Callable[[Call, list[Arg], str], Iterable[Arg]]
    """Given a call, the operands or paths that the rule selected, and the project: the words at fault."""
    words: tuple[str, ...] = ()
    """The check finds nothing in text that has none of these words, which is the quicker test."""
    mentions: str = ""
    """A regular expression. The check finds nothing in text that lacks it, unquoted and in lower case."""
