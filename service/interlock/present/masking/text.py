"""Finding the secrets in text that no reader has split into words: prose, file contents, unreadable text."""

import re
from collections.abc import Iterator

from interlock.present.masking.forms import written_secrets
from interlock.present.masking.names import Secrecy, is_secret
from interlock.present.masking.options import secret_places
from interlock.present.masking.secret import Secret
from interlock.present.masking.shapes import tokens_in
from interlock.present.masking.values import value_at

_CLAUSE = re.compile(r"(?:\\\r?\n|[^\n;|&]|[;|&](?![\s;|&]))++")
"""Text up to the end of a line or to an operator that a space follows, which may well be one command."""
_WORD = re.compile(r"(?!\\\s)\S+")
_OPENERS = "'\"`(["


def secrets_in(text: str) -> Iterator[Secret]:
    yield from tokens_in(text)
    yield from written_secrets(text)
    if " " in text:
        for clause in _CLAUSE.finditer(text):
            yield from _in_quoted_command(text, *clause.span())


def _in_quoted_command(text: str, start: int, end: int) -> Iterator[Secret]:
    """The text may quote a command. What stands between spaces is near enough to that command's words."""
    words = list(_WORD.finditer(text, start, end))
    if len(words) < 2:
        return
    argv = [word[0].lstrip(_OPENERS) for word in words]
    for place in secret_places(argv, may_wrap=True):
        if place.secrecy is Secrecy.NEVER:
            continue
        word = words[place.word]
        position = word.end() - len(argv[place.word]) + place.offset if place.offset else word.start()
        first, last = value_at(text, position)
        last = place.end_in(text, first, last)
        if is_secret(text[first:last], place.secrecy):
            yield Secret(first, last)
