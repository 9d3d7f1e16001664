"""The files that an awk program prints to."""

from collections.abc import Iterator

from interlock.model.text import UNKNOWN
from interlock.readers.programs.inline.acts import Touches
from interlock.readers.programs.inline.file_functions import REDIRECTS
from interlock.readers.programs.inline.tokens import Tokens, is_string

_STATEMENT_ENDS = (";", "}", "")


def awk_outputs(tokens: Tokens) -> Iterator[Touches]:
    """Where `print > FILE` writes. In brackets, or with no `print` before it, a `>` compares."""
    at, is_printing = 0, False
    while token := tokens[at]:
        if token == ">" and is_printing and tokens[at + 1] != "=":
            redirect = ">>" if tokens[at + 1] == ">" else ">"
            yield Touches(REDIRECTS[redirect], (_path(tokens, at + len(redirect)),), tokens.lines[at])
            is_printing = False
        elif token in ("print", "printf", *_STATEMENT_ENDS):
            is_printing = token.startswith("print")
        at = tokens.after(at) if is_printing and token == "(" else at + 1


def _path(tokens: Tokens, start: int) -> str:
    """A path that is put together is known as far as its first string."""
    if not is_string(tokens[start]):
        return f"./{UNKNOWN}"
    is_whole = tokens[start + 1] in _STATEMENT_ENDS or tokens.lines[start + 1] > tokens.lines[start]
    return tokens[start][1:-1] + ("" if is_whole else UNKNOWN)
