"""Outlining `case`. bashlex cannot read it, so it is outlined as a group that holds `if`s."""

import re

from interlock.model.text import arg
from interlock.readers.shell.parse.commands import BLANKS, END_OF_KEYWORD, read_list
from interlock.readers.shell.parse.cursor import Cursor
from interlock.readers.shell.parse.heredocs import read_newline
from interlock.readers.shell.parse.outline import Block, Outline
from interlock.readers.shell.parse.syntax import NOTHING, Condition, Word, are_inert
from interlock.readers.shell.parse.words import read_word

IN = re.compile(rf"(?:[\s;]|\\\n)*in{END_OF_KEYWORD}")
BLOCKS = (Block.CASE, Block.CASE_DEFAULT)

_OPENING_BRACE = re.compile(r"\s*\{")
_DEFAULT_ARM = re.compile(r"\(?\*[ \t]*\)")
_MORE_PATTERN = re.compile(r"[ \t]*[|)]")
_ESAC = re.compile(rf"(?:esac|\}}){END_OF_KEYWORD}")
_ANY_NEXT_ARM = ";;&"
"""The end of an arm after which the next patterns are tried too."""


def start(outline: Outline) -> None:
    cursor = outline.cursor
    cursor.match(BLANKS)
    subject = read_word(cursor)
    outline.case_subjects.append(subject)
    outline.open(Block.CASE, "{")
    # The first arm is an empty one, so that each real one can start by ending another.
    outline.add("if", Condition([subject], is_test=False), ";", "then", NOTHING)
    if not (cursor.match(IN) or (cursor.is_zsh and cursor.match(_OPENING_BRACE))):
        cursor.is_malformed = True
    next_arm(outline, _ANY_NEXT_ARM)


def next_arm(outline: Outline, terminator: str) -> None:
    """Read what follows the `;;`, `;&` or `;;&` that ends an arm."""
    cursor = outline.cursor
    while cursor.match(BLANKS) and read_newline(cursor, outline.in_parentheses):
        pass
    if cursor.match(_ESAC):
        end(outline)
        return
    outline.end_line()
    is_exclusive = terminator == ";;" and outline.block is Block.CASE
    if is_exclusive and cursor.match(_DEFAULT_ARM):
        outline.go_on(Block.CASE_DEFAULT, "else", NOTHING, "\n")
        return
    if not (cursor.is_zsh and _starts_with_group(cursor)):
        cursor.take("(")
    patterns = read_list(cursor)
    condition = _condition(outline.case_subjects[-1], patterns, falls_through=terminator == ";&")
    keywords = ["elif"] if is_exclusive else ["fi", "\n", "if"]
    outline.go_on(Block.CASE, *keywords, condition, ";", "then", NOTHING, "\n")


def end(outline: Outline) -> None:
    outline.case_subjects.pop()
    outline.end_line()
    outline.close("fi", "\n", "}")


def _starts_with_group(cursor: Cursor) -> bool:
    """Whether a `(` belongs to the pattern, as in `(a|b)c)`, and is not the optional one of `(a|b)`."""
    if cursor.peek() != "(":
        return False
    start, was_malformed = cursor.at, cursor.is_malformed
    read_word(cursor)
    cursor.budget.produce(cursor.at - start)
    is_group = cursor.sees(_MORE_PATTERN)
    cursor.at, cursor.is_malformed = start, was_malformed
    return is_group


def _condition(subject: Word, patterns: list[Word], falls_through: bool) -> Condition:
    """The `[[ ]]` that says the same as the patterns of an arm."""
    if falls_through or not are_inert([subject]):
        return Condition(patterns, is_test=False)
    words: list[Word] = []
    for pattern in patterns:
        words += [arg("||", pattern.span), subject, arg("==", pattern.span), pattern]
    return Condition(words[1:])
