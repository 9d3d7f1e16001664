"""Reading one word: quotes, escapes and expansions."""

import re
from typing import cast

from interlock.model.text import escape_globs, unescape, with_pattern
from interlock.readers.shell.parse import zsh_words
from interlock.readers.shell.parse.cursor import Cursor
from interlock.readers.shell.parse.syntax import (
    Arithmetic,
    Delivery,
    Parameter,
    Part,
    Substitution,
    Template,
    Text,
    Word,
)

# Runs of characters that mean nothing special, in each context.
_BARE = re.compile(r"[^ \t\n;&|<>()'\"\\$`]+")
_IN_QUOTES = re.compile(r'(?:[^"\\$`]++|\\[^\n])++')
_IN_HEREDOC = re.compile(r"(?:[^\\$`]++|\\[^\n])++")
_IN_BRACKETS = re.compile(r"[^][(){}<>'\"\\$`]+")

_ENDS_OF_WORD = frozenset({"", *" \t\n;&|)"})
_NEEDS_EXPANDING = re.compile(r"[{~^]|\*\*/")
_ESCAPE = re.compile(r"\\([$`\\])")
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`\\"])')
_ANSI_C = re.compile(r"'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*(?:\\\n\w+)*|[0-9@*#?$!-]", re.ASCII)
_SIMPLE_PARAMETER = re.compile(r"\$([A-Za-z_]\w*+)(?![\\:\[])", re.ASCII)
"""The commonest expansion: a name with nothing after it that bash or zsh could take as a part of it."""
_BRACED_PREFIX = re.compile(r"[#!](?=[\w@*])", re.ASCII)
_BRACED_NAME = re.compile(r"\w+|[@*#?$!-]", re.ASCII)
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|[:@]")
_CONTINUATIONS = re.compile(r"(?:\\\n)*")
_OPENERS = {")": "(", "]": "[", "}": ""}
_END_OF_STRING = "\ud800"
"""Stands for a NUL in `$'...'`, which ends it. No decoded text holds this character."""


def read_word(cursor: Cursor) -> Word:
    start = cursor.at
    parts: list[Part] = []
    text = cursor.text
    if text.startswith("=", start):
        parts += zsh_words.read_equals(cursor)
    while True:
        if run := cursor.match(_BARE):
            parts.append(Text(run[0], quoted=False))
        if text[cursor.at : cursor.at + 1] in _ENDS_OF_WORD:
            break
        if not (_read_special(cursor, parts, quoted=False) or _read_glob_group(cursor, parts)):
            break
    if text.endswith("}", start, cursor.at):
        zsh_words.give_back_closing_brace(cursor, parts)
    return as_word(cursor, parts, start)


def as_word(cursor: Cursor, parts: list[Part], start: int) -> Word:
    """A word that needs no expanding is already an argument."""
    span = cursor.span(start, cursor.at)
    is_literal, has_braces = True, False
    for part in parts:
        if not isinstance(part, Text):
            is_literal = False
        elif not part.quoted and _NEEDS_EXPANDING.search(part.value):
            is_literal = False
            has_braces = has_braces or "{" in part.value
    if not is_literal:
        return Template(parts, span, has_braces)
    text = pattern = ""
    for part in cast("list[Text]", parts):
        text += part.value
        pattern += escape_globs(part.value) if part.quoted else part.value
    return with_pattern(text, pattern, span)


def read_quoted(cursor: Cursor, closer: str = '"') -> list[Part]:
    """Read the inside of double quotes or, with no closer, a heredoc's body."""
    plain, escape = (_IN_QUOTES, _ESCAPE_IN_QUOTES) if closer else (_IN_HEREDOC, _ESCAPE)
    parts: list[Part] = []
    while True:
        if run := cursor.match(plain):
            parts.append(Text("".join(escape.split(run[0])) if "\\" in run[0] else run[0], quoted=True))
        character = cursor.peek()
        if not character:
            break
        if character == closer:
            cursor.at += 1
            return parts or [Text("", quoted=True)]
        _read_special(cursor, parts, quoted=True, in_double_quotes=bool(closer))
    cursor.is_malformed |= bool(closer)
    return parts


def read_bracketed(cursor: Cursor, closer: str, quoted: bool = False) -> list[Part]:
    """Read through the bracket that closes the one just read."""
    opener, depth = _OPENERS[closer], 0
    parts: list[Part] = []
    with cursor.budget:
        while character := cursor.peek():
            if run := cursor.match(_IN_BRACKETS):
                parts.append(Text(run[0], quoted))
            elif not _read_special(cursor, parts, quoted):
                cursor.at += 1
                if character == closer and depth == 0:
                    return parts
                if character in (opener, closer):
                    depth += 1 if character == opener else -1
                parts.append(Text(character, quoted))
    cursor.is_malformed = True
    return parts


def read_arithmetic(cursor: Cursor) -> Arithmetic | None:
    """Read `((...))`, unless it turns out to be a subshell that starts with another."""
    start, was_malformed = cursor.at, cursor.is_malformed
    if start in cursor.not_arithmetic or not cursor.take("(("):
        return None
    parts = read_bracketed(cursor, ")", quoted=True)
    if cursor.take(")"):
        return Arithmetic(parts)
    cursor.budget.produce(cursor.at - start)
    cursor.not_arithmetic.add(start)
    cursor.at, cursor.is_malformed = start, was_malformed
    return None


def _read_glob_group(cursor: Cursor, parts: list[Part]) -> bool:
    """Read a part of a glob that is in brackets, if one is at the cursor."""
    if cursor.is_zsh:
        return zsh_words.read_glob_group(cursor, parts, read_bracketed)
    cursor.zsh_may_differ |= cursor.sees(zsh_words.NUMBER_RANGE)
    last = parts[-1] if parts else None
    if not isinstance(last, Text) or last.quoted or last.value[-1] not in "?*+@!" or not cursor.take("("):
        return False
    cursor.zsh_may_differ = True
    last.value = last.value[:-1] + "*"  # An extended glob may match anything.
    parts += (part for part in read_bracketed(cursor, ")") if not isinstance(part, Text))
    return True


def _read_special(cursor: Cursor, parts: list[Part], quoted: bool, in_double_quotes: bool = False) -> bool:
    """Read the quoting or expansion at the cursor into `parts`, if there is one."""
    character = cursor.peek()
    if character == "$" and not cursor.is_zsh and (name := cursor.match(_SIMPLE_PARAMETER)):
        parts.append(Parameter(name[1], quoted))
    elif character == "'" and not quoted:
        parts.append(_read_single_quoted(cursor))
    elif character == '"':
        cursor.at += 1
        parts += read_quoted(cursor)
    elif character == "\\":
        cursor.at += 1
        escaped = cursor.peek()
        cursor.at += len(escaped)
        if escaped != "\n":
            parts.append(Text(escaped or "\\", quoted=True))
    elif character == "$":
        cursor.at += 1
        cursor.match(_CONTINUATIONS)
        parts.append(_read_dollar(cursor, quoted))
    elif character == "`":
        parts.append(_read_backticks(cursor, quoted, in_double_quotes))
    elif not quoted and (cursor.take("<(") or cursor.take(">(")):
        delivery = Delivery.READABLE_FILE if character == "<" else Delivery.WRITABLE_FILE
        parts.append(Substitution(delivery, cursor.read_script(cursor, True), quoted=True))
    else:
        return False
    return True


def _read_single_quoted(cursor: Cursor) -> Text:
    text, start = cursor.text, cursor.at + 1
    end = text.find("'", start)
    if end < 0:
        cursor.is_malformed, end = True, len(text)
    cursor.at = min(end + 1, len(text))
    return Text(text[start:end], quoted=True)


def _read_dollar(cursor: Cursor, quoted: bool) -> Part:
    if cursor.is_zsh and (parameter := zsh_words.read_bare_parameter(cursor, quoted, read_bracketed)):
        return parameter
    if name := cursor.match(_NAME):
        cursor.zsh_may_differ |= cursor.sees(zsh_words.AFTER_NAME)
        return Parameter(name[0].replace("\\\n", ""), quoted)
    if arithmetic := read_arithmetic(cursor):
        return arithmetic
    if cursor.take("("):
        return Substitution(Delivery.TEXT, cursor.read_script(cursor, True), quoted)
    if cursor.take("{"):
        return _read_braced(cursor, quoted)
    if cursor.take("["):
        return Arithmetic(read_bracketed(cursor, "]", quoted=True))
    if not quoted and (string := cursor.match(_ANSI_C)):
        return Text(unescape(string[1], nul=_END_OF_STRING).partition(_END_OF_STRING)[0], quoted=True)
    cursor.zsh_may_differ |= cursor.sees(zsh_words.BEFORE_NAME)
    is_translated = not quoted and not cursor.is_zsh and cursor.peek() == '"'
    return Text("" if is_translated else "$", quoted=True)


def _read_braced(cursor: Cursor, quoted: bool) -> Part:
    """Read what follows `${`."""
    if cursor.peek() in (" ", "\n", "|"):  # bash 5.3's `${ command; }`
        start = cursor.at
        read_bracketed(cursor, "}")
        return _substitution(cursor, cursor.text[start : cursor.at - 1].lstrip("|"), start, quoted)

    parameter = _read_braced_head(cursor, quoted)
    if cursor.take("["):
        parameter.index = read_bracketed(cursor, "]", quoted=True)
    operator = (cursor.is_zsh and cursor.match(zsh_words.OPERATOR)) or cursor.match(_OPERATOR)
    parameter.operator = operator[0] if operator else ""
    is_pattern = parameter.operator[:1] in ("#", "%", "/")  # Quotes in a pattern work even in double quotes.
    parameter.operand = read_bracketed(cursor, "}", quoted and not is_pattern)
    if not cursor.is_zsh:
        cursor.zsh_may_differ |= not parameter.name
        cursor.zsh_may_differ |= parameter.operator == ":" and not _is_offset(parameter.operand)
    return parameter


def _is_offset(operand: list[Part]) -> bool:
    return bool(operand) and isinstance(operand[0], Text) and operand[0].value[:1].isdigit()


def _read_braced_head(cursor: Cursor, quoted: bool) -> Parameter:
    """Read up to the end of the name."""
    parameter = Parameter("", quoted)
    if cursor.is_zsh:
        parameter.flags = zsh_words.read_flags(cursor)
    if prefix := cursor.match(zsh_words.BRACED_PREFIX if cursor.is_zsh else _BRACED_PREFIX):
        parameter.prefix = prefix[0]
    if cursor.is_zsh and cursor.sees(zsh_words.NESTED):
        parameter.subject = []
        with cursor.budget:
            _read_special(cursor, parameter.subject, quoted)
    elif name := cursor.match(_BRACED_NAME):
        parameter.name = name[0]
    return parameter


def _read_backticks(cursor: Cursor, quoted: bool, in_double_quotes: bool) -> Part:
    start = cursor.at + 1
    if not (found := cursor.match(_BACKTICKS)):
        cursor.is_malformed, cursor.at = True, start
        return Text("`", quoted=True)
    body = "".join((_ESCAPE_IN_QUOTES if in_double_quotes else _ESCAPE).split(found[1]))
    return _substitution(cursor, body, start, quoted)


def _substitution(cursor: Cursor, body: str, start: int, quoted: bool) -> Substitution:
    script = cursor.read_inner(body, start, cursor.at - 1, lambda inner: inner.read_script(inner, False))
    return Substitution(Delivery.TEXT, script, quoted)
