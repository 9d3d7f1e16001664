"""Outlining the heads of functions and of `for` and `repeat` loops."""

import re

from interlock.model.text import UNKNOWN, arg
from interlock.readers.shell.parse import cases
from interlock.readers.shell.parse.commands import BLANKS, END_OF_KEYWORD, read_command, read_list
from interlock.readers.shell.parse.cursor import Cursor
from interlock.readers.shell.parse.heredocs import read_newline
from interlock.readers.shell.parse.outline import Block, Outline
from interlock.readers.shell.parse.syntax import (
    NOTHING,
    Command,
    Condition,
    For,
    Function,
    Node,
    Parameter,
    Sequence,
    Template,
    Word,
)
from interlock.readers.shell.parse.words import read_arithmetic, read_word

PARENTHESES = re.compile(r"[ \t]*\([ \t]*\)")
_NAME = re.compile(r"\w+")
_FURTHER_NAME = re.compile(rf"[ \t]+(?!(?:in|do){END_OF_KEYWORD})(\w+)")
_OPENING_PARENTHESIS = re.compile(r"[ \t]*\(")
_FUNCTION_NAME = re.compile(r"[ \t]+([^\s(){};&|<>]+)")
_DO = re.compile(f"do{END_OF_KEYWORD}")
_ANONYMOUS = "(anonymous)"


def add_function_keyword(outline: Outline, _: str) -> None:
    names = []
    while name := outline.cursor.match(_FUNCTION_NAME):
        names.append(name[1].strip("'\""))
        if not outline.cursor.is_zsh:
            break
    outline.cursor.match(PARENTHESES)
    add_function(outline, names)


def add_function(outline: Outline, names: list[str]) -> None:
    """Add a function whose head has been read. zsh lets it have several names, or none."""
    cursor = outline.cursor
    if not cursor.is_zsh:
        outline.add(Function("".join(names), NOTHING), "( )")
        return
    body = outline.read_short_body(outline)
    nodes: list[Node] = [Function(name, body) for name in names or [_ANONYMOUS]]
    if not names:  # It is called at once.
        name = arg(_ANONYMOUS, cursor.span(cursor.at, cursor.at))
        call = read_command(cursor, may_assign=False)
        nodes.append(Command([], [name, *call.words], call.redirects, call.line))
    outline.add(Sequence(nodes))


def add_for(outline: Outline, keyword: str) -> None:
    outline.open(Block.LOOP_HEADER, "for v in")
    outline.add(_read_for_header(outline.cursor), ";")
    if keyword == "foreach":
        outline.go_on(Block.FOREACH, "do")
    else:
        _add_loop_body(outline)


def add_repeat(outline: Outline, _: str) -> None:
    outline.cursor.match(BLANKS)
    outline.open(Block.LOOP_HEADER, "while")
    outline.add(Condition([read_word(outline.cursor)], is_test=False), ";")
    _add_loop_body(outline)


def skip_separators(outline: Outline) -> None:
    cursor = outline.cursor
    while cursor.match(BLANKS) and (cursor.take(";") or read_newline(cursor, outline.in_parentheses)):
        pass


def read_arithmetic_word(cursor: Cursor) -> Template | None:
    start = cursor.at
    arithmetic = read_arithmetic(cursor)
    return Template([arithmetic], cursor.span(start, cursor.at)) if arithmetic else None


def _add_loop_body(outline: Outline) -> None:
    """Add the body if it is a short one. One that starts with `do` is outlined like any other text."""
    cursor = outline.cursor
    skip_separators(outline)
    if cursor.peek() == "{" or (cursor.is_zsh and not cursor.sees(_DO)):
        outline.close("do", outline.read_short_body(outline), ";", "done")


def _read_for_header(cursor: Cursor) -> For:
    cursor.match(BLANKS)
    start = cursor.at
    if arithmetic := read_arithmetic_word(cursor):
        return For(["_"], [arithmetic, arg(UNKNOWN, arithmetic.span)], NOTHING)
    names = [found[0] if (found := cursor.match(_NAME)) else "_"]
    while cursor.is_zsh and (found := cursor.match(_FURTHER_NAME)):
        names.append(found[1])
    words: list[Word] = [Template([Parameter("@", quoted=True)], cursor.span(start, cursor.at))]
    if cursor.match(cases.IN):
        words = read_command(cursor, may_assign=False).words
    elif cursor.is_zsh and cursor.match(_OPENING_PARENTHESIS):
        words = read_list(cursor)
    return For(names, words, NOTHING)
