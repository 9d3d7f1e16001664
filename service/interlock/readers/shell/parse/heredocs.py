"""Reading heredocs, whose bodies start on the line after the command that opens them."""

import re

from interlock.model.text import arg
from interlock.readers.shell.parse.cursor import Cursor, Heredoc
from interlock.readers.shell.parse.syntax import Redirect, Template, Word, literal
from interlock.readers.shell.parse.words import as_word, read_quoted

_QUOTING = re.compile(r"""['"]|\\[^\n]""")
_QUOTE_CHARACTERS = re.compile(r"""['"\\]""")


def expect(cursor: Cursor, redirect: Redirect, start: int) -> None:
    """Take note of a heredoc whose delimiter has just been read, from `start` on, as its target."""
    written = cursor.text[start : cursor.at].replace("\\\n", "")
    if isinstance(redirect.target, Template) and "$" in written:  # A delimiter is never expanded.
        delimiter = _QUOTE_CHARACTERS.sub("", written)
    else:
        delimiter = literal(redirect.target)
    cursor.heredocs.append(Heredoc(redirect, delimiter, bool(_QUOTING.search(written))))
    redirect.target = arg("", cursor.span(start, cursor.at))


def read_newline(cursor: Cursor, in_parentheses: bool = False) -> bool:
    """Read a newline, if there is one, and the bodies of the heredocs that its line opened."""
    if not cursor.take("\n"):
        return False
    heredocs, cursor.heredocs = cursor.heredocs, []
    for heredoc in heredocs:
        heredoc.redirect.target = _read_body(cursor, heredoc, in_parentheses)
    return True


def _read_body(cursor: Cursor, heredoc: Heredoc, in_parentheses: bool) -> Word:
    start = cursor.at
    lines, end = _read_lines(cursor, heredoc, in_parentheses)
    body = "\n".join([*lines, ""])
    if heredoc.is_quoted:
        return arg(body, cursor.span(start, end))
    return cursor.read_inner(body, start, end, lambda inner: as_word(inner, read_quoted(inner, closer=""), 0))


def _read_lines(cursor: Cursor, heredoc: Heredoc, in_parentheses: bool) -> tuple[list[str], int]:
    """The lines of the body, and the offset of its end."""
    text, delimiter = cursor.text, heredoc.delimiter
    strips_tabs = heredoc.redirect.operator == "<<-"
    lines: list[str] = []
    if heredoc.is_quoted and not strips_tabs:  # The lines before the first with the delimiter are all body.
        skipped = text.rfind("\n", cursor.at, text.find(delimiter, cursor.at))
        if skipped >= 0:
            lines, cursor.at = [text[cursor.at : skipped]], skipped + 1
    while cursor.at < len(text):
        line_start = cursor.at
        line = _read_line(cursor, joins=not heredoc.is_quoted)
        bare = line.lstrip("\t") if strips_tabs else line
        if bare == delimiter:
            return lines, line_start
        if in_parentheses and bare.startswith(delimiter) and ")" in bare[len(delimiter) :]:
            # bash lets `EOF)` end both the heredoc and the substitution around it.
            cursor.at = line_start + len(line) - len(bare) + len(delimiter)
            return lines, line_start
        lines.append(bare)
    return lines, len(text)


def _read_line(cursor: Cursor, joins: bool) -> str:
    """With `joins`, a line that ends in a backslash goes on in the next."""
    text = cursor.text
    pieces: list[str] = []
    while (end := text.find("\n", cursor.at)) >= 0:
        line, cursor.at = text[cursor.at : end], end + 1
        backslashes = len(line) - len(line.rstrip("\\"))
        if not joins or backslashes % 2 == 0:
            return "".join([*pieces, line])
        pieces.append(line[:-1])
    pieces.append(text[cursor.at :])
    cursor.at = len(text)
    return "".join(pieces)
