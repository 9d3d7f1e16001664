"""Make an agent's text safe to look at."""

import re

_NOT_PLAIN = re.compile(r"[^ -~]")
# Unicode calls these printable, yet they draw nothing: fillers, joiners and variation selectors.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def visible(text: str, keep: str = "") -> str:
    r"""Spell out control, bidirectional and invisible characters, as in `\n` or `\u202e`, except `keep`."""

    def spell(match: re.Match[str]) -> str:
        char = match[0]
        if char in keep or (char.isprintable() and not _BLANK.match(char)):
            return char
        return char.encode("unicode_escape").decode()

    return _NOT_PLAIN.sub(spell, text)


def abridged(text: str, limit: int) -> str:
    """Cut `text` to `limit` characters, saying so."""
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def is_blank(text: str) -> bool:
    """Whether `text` draws nothing."""
    return not any(char.isprintable() and char != " " and not _BLANK.match(char) for char in text)
