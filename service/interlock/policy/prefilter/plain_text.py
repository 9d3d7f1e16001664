"""Cutting plain shell text into its commands, with one regular expression.

Text is plain if bash and zsh would both run it as it stands: a list of simple commands, with no expansion,
no assignment and no grouping. Globs and `~` are allowed.
"""

import re

_BARE = r"""[^\n'"\\$`;&|<>(){}#]++"""
"""Unquoted words, and the blanks between them."""
_SINGLE_QUOTED = r"'[^']*+'"
_DOUBLE_QUOTED = r""" " (?: [^"\\$`]++ | \\[^\n] | \$(?=["\s|/)]) )*+ " """
_ESCAPED = r"\\[^\n] | (?<=[ \t])\\\n"
_INERT_BRACES = r"\{[\w^-]++\} | (?<=[ \t^])\{\}"
"""As in `@{u}` or `{owner}`. With no comma or dots in them, braces are only text."""
_END_OF_WORD = r"(?![^ \t\n;&|])"
_AFTER_A_WORD = r"(?: (?<=[ \t]) | (?<=[ \t][12]) )"
_DISCARDED_OUTPUT = rf"(?: >&[12] | >[ ]?/dev/null ) {_END_OF_WORD}"
_FILE_REDIRECT = r"""(?: (?P<writes> >>? ) | (?P<reads> < ) ) (?=[ ]?[\w./~'"])"""
_REDIRECT = rf"{_AFTER_A_WORD} (?: {_DISCARDED_OUTPUT} | {_FILE_REDIRECT} )"
_COMMENT_LINES = r"(?: \#[^\n]*+\n [ \t\n]*+ )*+"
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

# Python's `re` loses track of named groups inside `*+`, so the arguments use the longer `(?>...*)`.
_COMMAND = re.compile(
    rf"""
    [ \t\n]*+ {_COMMENT_LINES}
    (?P<program> [\w./+-]++ ) {_END_OF_WORD}
    (?P<arguments> (?>
        (?: {_BARE} | {_SINGLE_QUOTED} | {_DOUBLE_QUOTED} | {_REDIRECT} | {_ESCAPED} | {_INERT_BRACES}
          | {_INNER_HASH} | {_MESSAGE}
        )*
    ))
    (?: {_HEREDOC} )?
    (?P<separator> && | \|\| | [;|\n] | \Z ) [ \t\n]*+
    | (?P<rest> [\s\S]++ )
    """,
    re.VERBOSE,
)

plain_commands = _COMMAND.findall
"""Gives a tuple for each command: program, arguments, writes, reads, message_tag, tag, after_tag, separator
and rest. A group that is absent is empty. If the text is not plain, the last tuple has only a `rest`.
"""

_QUOTED = re.compile(r"""'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.""", re.DOTALL)


def with_words_joined(arguments: str) -> str:
    """Plain arguments with `_` for each quoted space, so that the spaces that are left part real words."""
    return _QUOTED.sub(lambda quoted: quoted[0].replace(" ", "_"), arguments)
