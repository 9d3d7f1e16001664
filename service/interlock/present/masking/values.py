"""Where a value ends, in text whose language is not known."""

import re

from interlock.model.text import Span

_QUOTED = re.compile(
    r"""\\"((?:[^"\\\n]|\\[^"\n])*+)\\"|"((?:[^"\\\n]|\\.)*+)"|[$NErb]?'((?:[^'\n]|'')*+)'(?!\w)"""
)
_OPENING_QUOTE = re.compile(r"""[\\$]?['"]""")
_CLOSING_QUOTE = re.compile(r"""\\?['"](?:[;),]? |[;)]\Z)""")
"""A quote that ends a label, as in `read -p "Password: " answer`."""
_NEXT_SETTING = r"[;&,] ?[A-Za-z_][\w. \[\]-]{0,40}=(?!=|\Z)"
_NEXT_COMMAND = r"[;&|]++(?:[a-z]{2,}+(?![^\s'\"])|(?![^\s'\"]))"
_BARE = re.compile(rf"""(?:(?!{_NEXT_SETTING}|{_NEXT_COMMAND}|\$\(|\\[n"])[^\s'"`]){{0,4096}}+""")
_SETTING_AFTER = re.compile(rf"{_NEXT_SETTING}| [a-z_]{{1,32}}=")
_PUNCTUATION = ".,;:)]}"


def value_at(text: str, start: int) -> Span:
    """The value that starts here, without its quotes. A bare one ends at a space or at the next setting."""
    if _CLOSING_QUOTE.match(text, start):
        return start, start
    if quoted := _QUOTED.match(text, start):
        return quoted.span(quoted.lastindex or 0)
    if opening := _OPENING_QUOTE.match(text, start):
        start = opening.end()
    bare = _BARE.match(text, start)
    value = bare[0] if bare else ""
    return start, start + len(value.rstrip(_PUNCTUATION))


def rest_of_word(word: str, start: int) -> Span:
    """The value that takes up the rest of an argument, unless more settings follow it there."""
    following = _SETTING_AFTER.search(word, start)
    return start, following.start() if following else len(word)
