"""Make an agent's text safe to look at.

Characters that draw nothing, or that move other characters, are spelled out. Some of them are also part of
ordinary writing, such as the joiner in a Persian word or in an emoji. Those stay where they do that job.
"""

import re
import unicodedata

_NOT_PRINTABLE_ASCII = re.compile(r"[^ -~]")

# The other patterns are compiled at their first use, since most commands never need them.
# Unicode calls these printable, yet they draw nothing: fillers, joiners and variation selectors.
_BLANK = r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"

_JOINERS = "\u200c\u200d"
_EMOJI_JOINER = "\u200d"
_EMOJI_SELECTORS = "\ufe0e\ufe0f"
_KEYCAP = "\u20e3"
_DIRECTION_MARKS = "\u061c\u200e\u200f"
_TYPOGRAPHIC_SPACES = "\u00a0\u2009\u202f\u3000"
_IDEOGRAPHIC_SPACE = "\u3000"

# The blocks are named whole, since Python's tables lack the newest emoji.
_EMOJI = r"[©®‼⁉™\u2139\u2190-\u27bf\u2934\u2935\u2b00-\u2bff〰〽㊗㊙\U0001f000-\U0001faff]"
_JOINING_SCRIPT = r"[\u0600-\u0dff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af]"
"""Arabic, Syriac, the scripts of India and their neighbours, whose spelling uses joiners."""
_IDEOGRAPH = r"[\u3001-\u30ff\u3400-\u9fff\U00020000-\U0003134f]"
_IDEOGRAPH_SELECTOR = r"[\ufe00-\ufe02\U000e0100-\U000e01ef]"

_BLACK_FLAG, _FIRST_TAG, _END_TAG = "\U0001f3f4", 0xE0000, "\U000e007f"
_REGIONAL_FLAGS = [
    _BLACK_FLAG + "".join(chr(_FIRST_TAG + ord(letter)) for letter in region) + _END_TAG
    for region in ("gbeng", "gbsct", "gbwls")
]
"""The only emoji that are spelled with tag characters, which could otherwise hide any text."""
_TO_CHECK = "|".join([*_REGIONAL_FLAGS, _NOT_PRINTABLE_ASCII.pattern])


def visible(text: str, keep: str = "") -> str:
    r"""Spell out control, bidirectional and invisible characters, as in `\n` or `\u202e`, except `keep`."""

    def spell(match: re.Match[str]) -> str:
        found = match[0]
        if found in keep or found in _REGIONAL_FLAGS or _draws(found):
            return found
        before = text[match.start() - 1] if match.start() > 0 else ""
        after = text[match.end() : match.end() + 1]
        if _is_part_of_writing(before, found, after):
            return found
        return found.encode("unicode_escape").decode()

    if not _NOT_PRINTABLE_ASCII.search(text):
        return text
    return re.sub(_TO_CHECK, spell, text)


def visible_code(text: str) -> str:
    """A command or a file's text, with its lines and tabs. A space that a shell would not split at shows."""
    return visible(text, keep="\n\t")


def visible_prose(text: str, keep: str = "\n") -> str:
    """Sentences, which may also have the spaces and direction marks that their language uses."""
    keep += "\t" + _TYPOGRAPHIC_SPACES
    if not text.isascii() and any(unicodedata.bidirectional(char) in ("R", "AL") for char in _letters(text)):
        keep += _DIRECTION_MARKS
    return visible(text, keep)


def abridged(text: str, limit: int) -> str:
    """Cut `text` to `limit` characters, saying so."""
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def is_blank(text: str) -> bool:
    """Whether `text` draws nothing."""
    return not any(char != " " and _draws(char) for char in text)


def _letters(text: str) -> set[str]:
    return {char for char in set(text) if char.isalpha()}


def _draws(char: str) -> bool:
    if char.isprintable():
        return not re.match(_BLANK, char)
    return bool(re.match(_EMOJI, char))


def _is_part_of_writing(before: str, char: str, after: str) -> bool:
    """Whether a character that draws nothing shapes its neighbours. None does beside a shell's syntax."""
    if char in _EMOJI_SELECTORS:
        return bool(re.match(_EMOJI, before)) or after == _KEYCAP
    if char == _EMOJI_JOINER and re.match(_EMOJI, after):
        return bool(re.match(_EMOJI, before)) or before == "\ufe0f"
    if char in _JOINERS:
        # A word in an Indian script may end in a joiner, which then follows a combining sign.
        return bool(
            re.match(_JOINING_SCRIPT, before) and (re.match(_JOINING_SCRIPT, after) or _is_sign(before))
        )
    if char == _IDEOGRAPHIC_SPACE:
        return bool(re.match(_IDEOGRAPH, before) and re.match(_IDEOGRAPH, after))
    return bool(re.match(_IDEOGRAPH_SELECTOR, char) and re.match(_IDEOGRAPH, before))


def _is_sign(char: str) -> bool:
    return unicodedata.combining(char) > 0
