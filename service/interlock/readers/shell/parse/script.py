"""From text to a script."""

from bisect import bisect_right
from functools import cache
from itertools import accumulate

from msgspec import Struct

from interlock.model.effects import ScriptLine
from interlock.model.text import Span
from interlock.readers.limits import Budget
from interlock.readers.shell.parse.cursor import Cursor
from interlock.readers.shell.parse.scanner import read_script
from interlock.readers.shell.parse.syntax import Node


class Script(Struct):
    node: Node
    is_malformed: bool
    zsh_may_differ: bool
    """Whether something that was read as bash means another thing in zsh."""


def parse_text(text: str, origin: int | Span, budget: Budget, is_zsh: bool) -> Script:
    """`origin` is where `text` starts in the whole command or, if it is not there, the span of its source."""
    cursor = Cursor(text, origin, budget, is_zsh, read_script)
    return Script(read_script(cursor), cursor.is_malformed, cursor.zsh_may_differ)


def parse_file(path: str, text: str, span: Span, budget: Budget, is_zsh: bool) -> Node:
    """Parse a script on disk. Each command knows its line, and each word has `span`."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines[:-1]), initial=0))

    @cache
    def line(number: int) -> ScriptLine:
        return ScriptLine(path, number, lines[number - 1].strip())

    return read_script(
        Cursor(text, span, budget, is_zsh, read_script, lambda at: line(bisect_right(starts, at)))
    )
