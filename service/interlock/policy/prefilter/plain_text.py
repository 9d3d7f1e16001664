"""Cutting plain shell text into its commands, with one regular expression.

Text is plain if bash and zsh would both run it as it stands: a list of simple commands, with no expansion,
no assignment, no grouping and no comment. Globs and `~` are allowed.
"""

import re

_BARE = r"""[^\s'"\\$`;&|<>(){}#]++"""
_SINGLE_QUOTED = r"'[^']*+'"
_DOUBLE_QUOTED = r'''"(?: [^"\\$`]++ | \\[^\n] | \$(?=["\s|/)]) )*+"'''
_ESCAPED = r"\\[^\n]"
_INERT_BRACES = r"\{[\w^-]*+\}"
"""As in `@{u}` or `{owner}`. With no comma or dots in them, braces are only text."""
_BLANKS = r"[ \t]++ (?: \\\n[ \t]*+ )?+"
_END_OF_WORD = r"(?![^\s;&|])"
_DISCARDED_OUTPUT = rf"(?<=[ \t]) (?: 2>&1 | >&2 | [12&]?>[ ]?/dev/null ) {_END_OF_WORD}"
_REDIRECT = r"(?<=[ \t]) (?: 2?>>? | < ) (?=[ ]?[\w./~'\"])"
_INNER_HASH = r"(?<=\w)\#"


def _heredoc_body(tag: str) -> str:
    """From the end of the line that opens a heredoc to the end of its closing tag, the group named `tag`."""
    return rf"\n (?: (?!(?P={tag})) .*+ \n )*+ (?P={tag})"


_MESSAGE = rf"""
    (?<=[ =]) "\$\(cat[ ]<<'(?P<message_tag>\w++)' {_heredoc_body("message_tag")} \n[ \t]*+\)" {_END_OF_WORD}
"""
"""The usual way to pass a long message, which is one word of literal text: `"$(cat <<'EOF' ... EOF)"`."""

_HEREDOC = rf"""
    (?<=[ ]) <<[ ]?'(?P<tag>\w++)' (?P<after_tag> (?: [ ]>>?[ ]?[\w./-]++ )?+ ) [ ]*+
    {_heredoc_body("tag")} (?=\n|\Z)
"""
"""A heredoc whose text is not expanded, at the end of its line."""

_COMMAND = re.compile(
    rf"""
    [ \t\n]*+
    (?P<program> [\w./+-]++ ) {_END_OF_WORD}
    (?P<arguments>
        (?: {_DISCARDED_OUTPUT} | {_REDIRECT} | {_BARE} | {_BLANKS} | {_SINGLE_QUOTED} | {_DOUBLE_QUOTED}
          | {_ESCAPED} | {_INERT_BRACES} | {_INNER_HASH} | {_MESSAGE}
        )*+
    )
    (?: {_HEREDOC} )?+
    (?P<separator> && | \|\| | [;|\n] | \Z ) [ \t\n]*+
    | (?P<rest> [\s\S]++ )
    """,
    re.VERBOSE,
)

plain_commands = _COMMAND.findall
"""Gives, for each command, the groups above in order. If the text is not plain, the last has a `rest`."""

writes_file = re.compile(r">(?!&[12]|[ ]?/dev/null(?![^\s;&|]))").search
"""Finds in a command's arguments whatever may be a redirect to a file. It does not heed quotes."""
