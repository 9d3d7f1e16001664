"""Reading one simple command: assignments, words and redirects."""

import re

from interlock.model.text import Arg, Span, arg, literal_arg
from interlock.readers.shell.parse import heredocs
from interlock.readers.shell.parse.cursor import Cursor
from interlock.readers.shell.parse.syntax import Assignment, Command, Redirect, Word
from interlock.readers.shell.parse.words import read_bracketed, read_word

BLANKS = re.compile(r"(?:[ \t]+|\\\n)*(?:#[^\n]*)?")
END_OF_KEYWORD = r"(?=(?:\\\n)*(?:[ \t\n;&|<>()]|\Z))"

_SPACE = r"[ \t]*+(?:\\\n[ \t]*)*+"
_END_OF_WORD = r"(?=[ \t\n;&|)]|\Z)"
_PLAIN_WORD = r"""(?![#=])(?:[^ \t\n;&|<>()'"\\$`{}~^*]++|\*(?!\*/))++"""
_PLAIN_WORDS = f"{_PLAIN_WORD}{_END_OF_WORD}(?: {_PLAIN_WORD}{_END_OF_WORD}){{0,15}}+"
"""Words with one space between each two. Their count is bounded, since `a=1 b=2` is matched and put back."""
_PLAIN_STRING = r"""'[^']*+'|"[^"\\$`]*+\""""
_ERRORS_MOVED = r"2>&1|2>/dev/null"
_DESCRIPTOR = r"[0-9]+|\{\w+\}"
_BASH_REDIRECT = r"&>>?|<<<|<<-|<<|<>|<&|>>|>&|>\||[<>](?!\()"
_ZSH_REDIRECT = r"(?:&>>?|>>?&|>>)[|!]?|>[|!]|<<<|<<-|<<|<>|<&|>(?!\()|<(?!\(|[0-9]*-[0-9]*>)"


def _next_pattern(redirect: str, end: str) -> re.Pattern[str]:
    """What comes next in a command. Most words are plain, and this is all the reading that they get."""
    return re.compile(
        rf"{_SPACE}(?:(?P<end>#[^\n]*|(?=[\n;|)]|&(?!>)|{end}|\Z))"
        f"|(?P<plain>{_PLAIN_WORDS})"
        f"|(?P<string>{_PLAIN_STRING}){_END_OF_WORD}"
        f"|(?P<errors>{_ERRORS_MOVED}){_END_OF_WORD}"
        f"|(?P<redirect>(?P<descriptor>(?:{_DESCRIPTOR})(?!&))?(?P<operator>{redirect}))"
        "|(?P<other>))"
    )


_NEXT_IN_BASH = _next_pattern(_BASH_REDIRECT, end=r"\(")
_NEXT_IN_ZSH = _next_pattern(_ZSH_REDIRECT, end=r"\([ \t]*\)")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:(\+?)=|(?=\[[^\s=]*\]\+?=)\[)", re.ASCII)
_ARRAY = re.compile(r"[A-Za-z_]\w*\+?=\(", re.ASCII)
_CLOSING_PARENTHESIS = re.compile(r"\)")
_TEST_OPERATOR = re.compile(r"&&|\|\||[()]|[<>](?!\()")
_TEST_END = re.compile(rf"\]\](?:{END_OF_KEYWORD}|(?=[{{}}]))")


def read_command(cursor: Cursor, may_assign: bool = True) -> Command:
    cursor.budget.step()
    command = Command([], [], [], cursor.line_at(cursor.at) if cursor.line_at else None)
    text, words = cursor.text, command.words
    match_next = (_NEXT_IN_ZSH if cursor.is_zsh else _NEXT_IN_BASH).match
    while found := match_next(text, cursor.at):
        kind = found.lastgroup or ""
        start, cursor.at = found.span(kind)
        if kind == "end":
            break
        if kind == "plain" and (words or "=" not in found[kind].partition(" ")[0]):
            _add_plain_words(words, found[kind], start, cursor.origin)
        elif kind == "string":
            words.append(literal_arg(found[kind][1:-1], cursor.span(start, cursor.at)))
        elif kind == "redirect":
            command.redirects.append(_read_redirect(cursor, found["descriptor"] or "", found["operator"]))
        elif kind != "errors":  # Where errors go changes nothing that is followed.
            cursor.at = start
            if not _read_word_or_assignment(cursor, command, may_assign):
                break
    return command


def read_list(cursor: Cursor) -> list[Word]:
    """Read the words of an array or the patterns of a `case` arm, through the `)` that ends them."""
    words: list[Word] = []
    while _has_more(cursor, _CLOSING_PARENTHESIS):
        start = cursor.at
        word = read_word(cursor)
        if cursor.at > start:
            words.append(word)
        elif not heredocs.read_newline(cursor):
            cursor.at += 1
    return words


def read_test(cursor: Cursor) -> list[Word]:
    """Read the words and operators of a `[[ ]]`."""
    words: list[Word] = []
    while _has_more(cursor, _TEST_END):
        start = cursor.at
        is_pattern = cursor.is_zsh and bool(words) and words[-1] in ("=", "==", "!=", "=~")
        if not is_pattern and (operator := cursor.match(_TEST_OPERATOR)):
            words.append(arg(operator[0], cursor.span(start, cursor.at)))
            continue
        word = read_word(cursor)
        if cursor.at > start:
            words.append(word)
        elif not heredocs.read_newline(cursor):
            cursor.at += 1
    return words


def _add_plain_words(words: list[Word], texts: str, start: int, origin: int | Span) -> None:
    """This is `arg` and `Cursor.span` for each word, written out because most words come this way."""
    for text in texts.split(" "):
        word = Arg(text)
        end = start + len(text)
        word.span = (origin + start, origin + end) if isinstance(origin, int) else origin
        words.append(word)
        start = end + 1


def _has_more(cursor: Cursor, closer: re.Pattern[str]) -> bool:
    """Move to the next word, or past the closer."""
    cursor.match(BLANKS)
    if not cursor.peek():
        cursor.is_malformed = True
        return False
    return not cursor.match(closer)


def _read_word_or_assignment(cursor: Cursor, command: Command, may_assign: bool) -> bool:
    """Returns whether there was either."""
    start = cursor.at
    if command.words:  # Only an array's assignment is not read as a word there: `local a=(1 2)`.
        may_assign = cursor.sees(_ARRAY)
    if may_assign and (head := cursor.match(_ASSIGNMENT)):
        if command.words:
            command.words.append(arg(head[1], cursor.span(start, head.end(1))))
        command.assignments.append(_read_assignment(cursor, head))
        return True
    word = read_word(cursor)
    if cursor.at > start:
        command.words.append(word)
    return cursor.at > start


def _read_assignment(cursor: Cursor, head: re.Match[str]) -> Assignment:
    name, appends, index = head[1], bool(head[2]), None
    if head[2] is None:
        index = read_bracketed(cursor, "]", quoted=True)
        appends = cursor.take("+")
        cursor.take("=")
    value = read_list(cursor) if cursor.take("(") else read_word(cursor)
    return Assignment(name, appends, value, index)


def _read_redirect(cursor: Cursor, descriptor: str, operator: str) -> Redirect:
    cursor.zsh_may_differ |= cursor.peek() == "!"
    cursor.match(BLANKS)
    start = cursor.at
    redirect = Redirect(descriptor, operator.rstrip("!|"), read_word(cursor))
    cursor.is_malformed |= cursor.at == start
    if operator in ("<<", "<<-"):
        heredocs.expect(cursor, redirect, start)
    return redirect
