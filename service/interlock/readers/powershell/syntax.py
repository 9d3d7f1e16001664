"""What the scanner cuts out of a script. Positions count from the start of the whole text."""

from __future__ import annotations

from dataclasses import dataclass, field

from interlock.model.text import Span


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(slots=True, eq=False)
class Script:
    """Statements: a whole text, a block in braces, or an expression within a command or a string."""

    text: str
    """The whole text that it is part of."""
    start: int
    outline: str = ""
    """As long as its source, and in ASCII. Each piece in it is filled with letters."""
    pieces: dict[int, Command | Template | Script] = field(default_factory=dict)
    """The commands, strings and blocks, by where they start."""

    @property
    def source(self) -> str:
        return self.text[self.start : self.start + len(self.outline)]


@dataclass(slots=True)
class Template:
    """A string or a bare word, whose parts are joined as text."""

    parts: list[str | Variable | Script]


@dataclass(slots=True)
class Word:
    span: Span
    items: list[Template | Variable | Script]
    """More than one for a list such as `a,b`, and none for a parameter with no value attached."""
    parameter: str = ""
    """The name in `-Name` or `-Name:value`, as it is written."""
    is_splat: bool = False
    """Whether it is `@name`, which stands for the arguments that the variable holds."""


@dataclass(slots=True)
class Command:
    words: list[Word] = field(default_factory=list)
    redirects: list[tuple[str, Word]] = field(default_factory=list)
    """Each is `>` or `>>`, with its file."""
    is_piped: bool = False
