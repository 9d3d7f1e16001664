"""Cutting plain shell text into its commands, with one regular expression.

Text is plain if bash and zsh would both run it as it stands: a list of simple commands, with no grouping
and no substitution. Globs and `~` are allowed. A command that expands a variable is marked.
"""

import re
from collections.abc import Callable

from msgspec import Struct

_BARE = r"""[^\n'"\\$`;&|<>(){}#]++"""
"""Unquoted words, and the blanks between them."""
_SINGLE_QUOTED = r"'[^']*+'"
_DOUBLE_QUOTED = r""" " (?: [^"\\$`]++ | \\[^\n] | \$(?=["\s|/)]) )*+ " """
_VARIABLE = r"\$ (?: \? | [A-Za-z_]\w*+ | \{[A-Za-z_]\w*+\} ) (?!\[)"
_EXPANDED = rf"""(?P<expands> {_VARIABLE} | " (?: [^"\\$`]++ | \\[^\n] | {_VARIABLE} )*+ " )"""
_ESCAPED = r"\\[^\n] | (?<=[ \t])\\\n"
_INERT_BRACES = r"\{[\w^-]++\} | (?<=[ \t^])\{\}"
"""As in `@{u}` or `{owner}`. With no comma or dots in them, braces are only text."""
_END_OF_WORD = r"(?![^ \t\n;&|])"
_AFTER_A_WORD = r"(?: (?<=[ \t]) | (?<=[ \t][12]) )"
_DISCARDED_OUTPUT = rf"(?: >&[12] | &?>[ ]?/dev/null ) {_END_OF_WORD}"
_FILE_REDIRECT = r"""(?: (?P<writes> &?>>? ) | (?P<reads> < ) ) (?=[ ]?[\w./~'"])"""
_REDIRECT = rf"{_AFTER_A_WORD} (?: {_DISCARDED_OUTPUT} | {_FILE_REDIRECT} )"
_BLANK_LINES = r"(?: [ \t\n]++ | \\\n )*+"
_COMMENT_LINES = r"(?: \#[^\n]*+\n [ \t\n]*+ )*+"
_INNER_HASH = r"(?<=\w)\#"


def _lines_before(tag: str) -> str:
    """The body of a heredoc, whose tag is in the group of that name."""
    return rf"\n (?: (?!(?P={tag})) .*+ \n )*+"


_MESSAGE = rf"""
    (?<=[ =]) "\$\(cat[ ]<<'(?P<message_tag>\w++)' {_lines_before("message_tag")} (?P=message_tag)
    \n[ \t]*+\)" {_END_OF_WORD}
"""
"""The usual way to pass a long message, which is one word of literal text: `"$(cat <<'EOF' ... EOF)"`."""

_NOTHING_TO_EXPAND = r"(?= .*+\n (?: (?!(?P=tag)) [^$`\\\n]*+\n )*+ (?P=tag) )"
_TAG = rf"""(?: '(?=\w++') | "(?=\w++") | (?=\w++[ \n]) ) (?P<tag>\w++) (?: ['"] | {_NOTHING_TO_EXPAND} )"""
_HEREDOC = rf"""
    (?<=[ ]) <<[ ]? {_TAG} (?P<after_tag> (?: [ ]>>?[ ]?[\w./-]++ )?+ ) (?: [ ]2>&1 )? [ ]*+
    (?P<heredoc> {_lines_before("tag")} ) (?P=tag) (?=\n|\Z)
"""
"""A heredoc at the end of its line, whose tag is quoted or whose text has nothing to expand."""

# Python's `re` loses track of named groups inside `*+`, so the arguments use the longer `(?>...*)`.
_COMMAND = re.compile(
    rf"""
    (?: \A | (?!\A) (?: && | \|\| | (?P<pipe> \| ) | [;\n] | &(?!>) ) ) {_BLANK_LINES} {_COMMENT_LINES}
    (?P<program> (?: [\w./+-]++ | \[ ) {_END_OF_WORD} | [A-Za-z_][A-Za-z0-9_]*+= )
    (?P<arguments> (?>
        (?: {_BARE} | {_SINGLE_QUOTED} | {_DOUBLE_QUOTED} | {_REDIRECT} | {_ESCAPED} | {_INERT_BRACES}
          | {_INNER_HASH} | {_EXPANDED} | {_MESSAGE}
        )*
    ))
    (?: {_HEREDOC} | (?<=[ \t]) \#[^\n]*+ )?
    (?: [;&]? [ \t\n]*+ \Z | (?=[;&|\n]) )
    | (?P<rest> [\s\S]++ )
    """,
    re.VERBOSE,
)


class PlainCommand(Struct):
    """The groups above, in order. One that is absent is empty."""

    pipe: str
    program: str
    """Of an assignment, it is the start: `NAME=`."""
    arguments: str
    writes: str
    reads: str
    expands: str
    message_tag: str
    tag: str
    after_tag: str
    heredoc: str
    rest: str
    """If the text is not plain, the last command has only this."""


plain_commands: Callable[[str], list[tuple[str, ...]]] = _COMMAND.findall
"""The fields of each `PlainCommand`. Most commands are passed without one being made."""

_QUOTED = re.compile(r"""'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.""", re.DOTALL)


def with_words_joined(arguments: str) -> str:
    """Plain arguments with `_` for each quoted space, so that the spaces that are left part real words."""
    return _QUOTED.sub(lambda quoted: quoted[0].replace(" ", "_"), arguments)
