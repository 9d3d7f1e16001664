"""The pieces that the parts of a word expand to, and how they make up fields."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

from interlock.model.text import escape_globs, pattern_of

BLANKS = " \t\n"
"""The usual value of `IFS`."""
_RUN_OF_BLANKS = re.compile(f"[{BLANKS}]+")


class Piece(Struct, frozen=True, gc=False):
    text: str
    pattern: str
    """The text as a glob, in which what the shell would not match against files is escaped."""
    splits: bool = False
    """Whether it is cut into fields at the characters of `IFS`."""


GAP = Piece(" ", " ")
"""It stands between the elements of an array, and always ends a field."""


class Field(Struct, frozen=True, gc=False):
    text: str
    pattern: str


def literal_piece(text: str) -> Piece:
    return Piece(text, escape_globs(text))


def value_piece(value: str) -> Piece:
    """A value that is neither split nor globbed. It may itself stand for files, as in `for f in *.txt`."""
    return Piece(value, pattern_of(value))


def separated(pieces: list[Piece]) -> list[Piece]:
    """The pieces with a gap between each two."""
    if len(pieces) < 2:
        return pieces
    return [each for piece in pieces for each in (GAP, piece)][1:]


def join(pieces: list[Piece]) -> Field:
    if len(pieces) == 1:
        return Field(pieces[0].text, pieces[0].pattern)
    return Field("".join([piece.text for piece in pieces]), "".join([piece.pattern for piece in pieces]))


def split(pieces: list[Piece], separators: Callable[[], str]) -> list[Field]:
    """`separators` gives `IFS`. It is called only if some piece splits."""
    fields: list[Field] = []
    field: list[Piece] = []
    for piece in pieces:
        for part in _cut(piece, separators()) if piece.splits else (piece,):
            if part is not GAP:
                field.append(part)
            elif field:
                fields.append(join(field))
                field = []
    if field:
        fields.append(join(field))
    return fields


def split_text(text: str, separators: str) -> list[str]:
    """Cut at each run of `separators`. The first and last chunks may be empty."""
    if separators == BLANKS:
        return _RUN_OF_BLANKS.split(text)
    return re.split(f"[{re.escape(separators)}]+", text) if separators else [text]


def _cut(piece: Piece, separators: str) -> Iterator[Piece]:
    is_literal = piece.pattern != piece.text
    for at, chunk in enumerate(split_text(piece.text, separators)):
        if at:
            yield GAP
        if chunk:
            yield literal_piece(chunk) if is_literal else Piece(chunk, chunk)
