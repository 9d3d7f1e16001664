"""A place in the text that is being parsed. Each reader takes one thing there and moves past it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct, field

from interlock.model.effects import ScriptLine
from interlock.model.text import Span
from interlock.readers.limits import Budget
from interlock.readers.shell.parse.syntax import Node, Redirect

_Result = TypeVar("_Result")


class Heredoc(Struct):
    """One whose body starts at the next newline."""

    redirect: Redirect
    delimiter: str
    is_quoted: bool


class Cursor(Struct):
    text: str
    origin: int | Span
    """Where `text` starts in the whole command or, if it does not stand there, the span of its source."""
    budget: Budget
    is_zsh: bool
    read_script: Callable[[Cursor, bool], Node]
    """Reads commands to the end of the text or, if told to, through the `)` that ends a substitution."""
    line_at: Callable[[int], ScriptLine] | None = None
    """Finds the line at an offset. It is unset unless the text is a script on disk."""
    at: int = 0
    is_malformed: bool = False
    zsh_may_differ: bool = False
    """Whether something that was read as bash means another thing in zsh."""
    open_braces: int = 0
    """How many `{` groups are open. In zsh, a `}` among a command's words closes one."""
    heredocs: list[Heredoc] = field(default_factory=list)
    not_arithmetic: set[int] = field(default_factory=set)
    """The offsets of each `((` that turned out to open two subshells."""

    def span(self, start: int, end: int) -> Span:
        origin = self.origin
        return (origin + start, origin + end) if isinstance(origin, int) else origin

    def peek(self) -> str:
        """The next character, or nothing at the end."""
        return self.text[self.at : self.at + 1]

    def sees(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self.text, self.at) is not None

    def take(self, token: str) -> bool:
        found = self.text.startswith(token, self.at)
        if found:
            self.at += len(token)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def read_inner(self, text: str, start: int, end: int, read: Callable[[Cursor], _Result]) -> _Result:
        """Read `text`, which stands for the range from `start` to `end`, with a cursor of its own."""
        self.budget.produce(len(text))
        span = self.span(start, end)
        is_verbatim = isinstance(self.origin, int) and len(text) == end - start
        inner = Cursor(text, span[0] if is_verbatim else span, self.budget, self.is_zsh, self.read_script)
        with self.budget:
            result = read(inner)
        self.is_malformed |= inner.is_malformed
        self.zsh_may_differ |= inner.zsh_may_differ
        return result
