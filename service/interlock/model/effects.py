"""What a call would do: the programs that it runs, and the files that it reads, writes and deletes.

Any text in an effect may be partly unknown; `interlock.model.text` says how that is marked.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import msgspec

from interlock.model.detours import Detour
from interlock.model.text import Arg


@dataclass(frozen=True, slots=True)
class ScriptLine:
    """A line of a script on disk."""

    path: str
    line: int
    text: str = ""


class Step(msgspec.Struct, frozen=True, gc=False):
    """Where an effect stands in its call. The effects of one run of a program share a step."""

    number: int = 0
    after: frozenset[int] = frozenset()
    """The numbers of steps that have surely run, and succeeded, whenever this one runs."""
    script: ScriptLine | None = None
    """The line that holds it, if it comes from a script on disk."""
    is_remote: bool = False
    """Whether it happens on another host or in a container."""
    parents: frozenset[int] = frozenset()
    """The numbers of the steps that launched this one, directly or not."""
    detours: tuple[Detour, ...] = ()
    """Where else it may run, if an earlier `cd` has failed. They are worked out only if the disk is seen."""
    reading: int = 0
    """Which way of reading the text it belongs to. Text that zsh may read otherwise is followed twice."""


@dataclass(slots=True)
class Run:
    """One run of a program, seen through whatever wraps it."""

    program: str
    """The name in lower case, with no folder."""
    argv: list[Arg]
    cwd: str
    """The absolute folder in which it acts. For git, that follows `-C`."""
    step: Step
    stdin: str | None = None
    """The text that is piped or typed in, where the call itself supplies it."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The variables that the call itself puts in the program's environment."""
    options: Mapping[str, list[Arg]] = field(default_factory=dict)
    """The options that are given, by their main name, each with its values."""
    operands: list[Arg] = field(default_factory=list)
    """For git, the first operand is the subcommand."""
    config: Mapping[str, list[Arg]] = field(default_factory=dict)
    """The git configuration that the call itself supplies, by key in lower case."""


class Access(StrEnum):
    """What is done to a file."""

    READ = "read"
    """Its content is shown or sent."""
    OVERWRITE = "overwrite"
    """Its content is replaced or cut off, as by `>`, `sed -i` or a copy onto it."""
    EDIT = "edit"
    """It changes and loses nothing, as by an append, a new mode, or an edit of a known part."""
    MOVE = "move"
    """It leaves its path, and its content lives on elsewhere."""
    DELETE = "delete"


@dataclass(slots=True)
class FileEffect:
    access: Access
    path: Arg
    """An absolute path, which may hold globs. Its span is that of the word which names it."""
    step: Step
    is_recursive: bool = False
    """Whether it reaches all that is below `path`, if that is a folder."""


Effect = Run | FileEffect
