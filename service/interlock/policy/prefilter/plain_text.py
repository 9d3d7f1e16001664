"""Cutting plain shell text into its commands, with one regular expression.

Text is plain if bash and zsh would both run it as it stands: a list of simple commands, perhaps inside
`if`, `for`, `while` or brackets. Globs and `~` are allowed. A command that has an expansion is marked.
"""

import re
from collections.abc import Callable

from msgspec import Struct

ENDINGS = ("fi", "done", "}", ")")
"""What ends a block. It is cut off as a command of its own, with the block's redirects."""

_BARE = r"""[^\n'"\\$`;&|<>(){}#]++"""
"""Unquoted words, and the blanks between them."""
_SINGLE_QUOTED = r"'[^']*+'"
_BETWEEN_DOUBLE_QUOTES = r""" [^"\\$`]++ | \\[^\n] | \$(?=["\s|/)]) """
_DOUBLE_QUOTED = rf""" " (?: {_BETWEEN_DOUBLE_QUOTES} )*+ " """
_ESCAPED = r"\\[^\n] | (?<=[ \t])\\\n"
_INERT_BRACES = r"\{[\w^-]++\} | (?<![{,])\{\}"
"""As in `@{u}` or `{owner}`. With no comma or dots in them, braces are only text."""
_INNER_HASH = r"(?<=\w)\#"
_END_OF_WORD = r"(?![^ \t\n;&|)])"

_AFTER_A_WORD = r"(?: (?<=[ \t]) | (?<=[ \t][12]) )"
_DISCARDED_OUTPUT = rf"(?: >&[12] | &?>[ ]?/dev/null ) {_END_OF_WORD}"
_FILE_REDIRECT = r"""(?: (?P<writes> &?>>? ) | (?P<reads> < ) ) (?=[ ]?[\w./~'"$])"""
_REDIRECT = rf"{_AFTER_A_WORD} (?: {_DISCARDED_OUTPUT} | {_FILE_REDIRECT} )"

NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_VARIABLE = rf"\$ (?: [?!] | {NAME} | \{{ \#? {NAME} (?: [:\#%/] [\w./*:\#%@+-]*+ )? \}} ) (?!\[)"
_ARITHMETIC = r"\$\(\( [ ]*+ \$?\w++ (?: [ ]*+ [-+*/%] [ ]*+ \$?\w++ )*+ [ ]*+ \)\)"
_DEEPEST_SUBSTITUTION = 2


def _expansion(depth: int) -> str:
    """A variable, a sum or a `$(...)`. The last is plain only if the text between its brackets is too."""
    if depth == 0:
        return f"{_VARIABLE} | {_ARITHMETIC}"
    inner = _expansion(depth - 1)
    quoted = rf""" " (?: {_BETWEEN_DOUBLE_QUOTES} | {inner} )*+ " """
    commands = rf"""(?: [^'"\\$`()\#]++ | {_SINGLE_QUOTED} | {quoted} | \\. | {inner} )++"""
    return rf"{_VARIABLE} | {_ARITHMETIC} | \$\( {commands} \)"


_EXPANSION = _expansion(_DEEPEST_SUBSTITUTION)
_QUOTED_EXPANSIONS = rf""" " (?: {_BETWEEN_DOUBLE_QUOTES} | {_EXPANSION} )*+ " """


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

_BLANK_LINES = r"(?: [ \t\n]++ | \\\n | \#[^\n]*+\n )*+"
_KEYWORD = r"(?: (?: do | then | else | elif | if | while | until | [!{] ) (?=[ \t\n]) | \((?!\() )"
_PROGRAM = rf"(?: [\w./+-]++ | [\[}})] ) {_END_OF_WORD} | {NAME}="

# Python's `re` loses track of named groups inside `*+`, so the arguments use the longer `(?>...*)`.
_COMMAND = re.compile(
    rf"""
    (?P<joiner> \A | (?!\A) (?: && | \|\|? | [;\n] | &(?!>) | (?=\)) ) ) {_BLANK_LINES}
    (?P<keywords> (?: {_KEYWORD} {_BLANK_LINES} )*+ )
    (?P<program> {_PROGRAM} )
    (?P<arguments> (?>
        (?: {_BARE} | {_SINGLE_QUOTED} | {_DOUBLE_QUOTED} | {_REDIRECT} | {_ESCAPED} | {_INERT_BRACES}
          | {_INNER_HASH} | {_MESSAGE} | (?P<expands> {_EXPANSION} | {_QUOTED_EXPANSIONS} )
        )*
    ))
    (?: {_HEREDOC} | (?<=[ \t]) \#[^\n]*+ )?
    (?: [;&]? [ \t\n]*+ \Z | (?=[;&|\n)]) )
    | (?P<rest> [\s\S]++ )
    """,
    re.VERBOSE,
)


class PlainCommand(Struct):
    """The groups above, in order. One that is absent is empty."""

    joiner: str
    """What stands between it and the command before."""
    keywords: str
    program: str
    """It may be the end of a block, such as `done`, or the start of an assignment: `NAME=`."""
    arguments: str
    writes: str
    reads: str
    message_tag: str
    expands: str
    tag: str
    after_tag: str
    heredoc: str
    rest: str
    """If the text is not plain, the last command has only this."""


Groups = tuple[str, str, str, str, str, str, str, str, str, str, str, str]
plain_commands: Callable[[str], list[Groups]] = _COMMAND.findall
"""The fields of each `PlainCommand`, which most texts do without."""

_QUOTED = re.compile(r"""'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.""", re.DOTALL)
_WORD = re.compile(rf"""(?:[^ \t'"\\]++|{_QUOTED.pattern})++""", re.DOTALL)
_ESCAPE_IN_DOUBLE_QUOTES = re.compile(r"""\\([$`"\\])""")
# These two are slow to compile, and most commands need neither.
_OUTSIDE_QUOTES = rf"(?x) {_SINGLE_QUOTED} | \\. | {_QUOTED_EXPANSIONS} | {_EXPANSION}"
_INSIDE_QUOTES = rf"(?x) \\. | {_EXPANSION}"


def expansions_in(arguments: str) -> list[re.Match[str]]:
    """The outermost expansions in plain arguments that have no message."""
    found: list[re.Match[str]] = []
    for piece in re.finditer(_OUTSIDE_QUOTES, arguments):
        is_quoted = piece[0].startswith('"')
        found += re.compile(_INSIDE_QUOTES).finditer(arguments, *piece.span()) if is_quoted else [piece]
    return [each for each in found if each[0].startswith("$")]


def words_of(arguments: str) -> list[str]:
    """The words, without their quotes, of plain arguments that have no expansion."""
    words = (word for word in _WORD.findall(arguments) if word != "\\\n")
    return [_QUOTED.sub(lambda quoted: unquoted(quoted[0]), word) for word in words]


def unquoted(text: str) -> str:
    """What one quoted string or escaped character stands for."""
    if text.startswith("\\"):
        return text[1].strip("\n")
    return _ESCAPE_IN_DOUBLE_QUOTES.sub(r"\1", text[1:-1]) if text.startswith('"') else text[1:-1]


def with_words_joined(arguments: str) -> str:
    """Plain arguments with `_` for each quoted space, so that the spaces that are left part real words."""
    return _QUOTED.sub(lambda quoted: quoted[0].replace(" ", "_"), arguments)
