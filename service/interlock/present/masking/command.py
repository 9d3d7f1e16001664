"""Which parts of a command to mask.

The evaluation's words say where the secrets are, and which of them the command acts on. Text that is in
no word, such as a comment or text that could not be read, is searched as prose. There a mask stops at any
character that a shell might act on.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from interlock.model.effects import Effect
from interlock.model.text import Span
from interlock.present.masking.secret import Secret, looks_generated, looks_random
from interlock.present.masking.spans import Spans, Values
from interlock.present.masking.text import secrets_in
from interlock.present.masking.words import Role, Word, WordReader

_INERT = re.compile(r"""[^\s'"`$\\;&|<>()]*""")
_EXPANSION = re.compile(r"[$`%]")
_VARIABLE = re.compile(r"(?:\$\{?!?(?:env:)?|%|printenv )(\w+)")
_REWRITTEN_VARIABLE = re.compile(r"\$\{(\w+)(?:[#%/^,]|:[0-9 ])")
_QUOTING = r"""(?:['"\\`]|\\\n){0,8}?"""
"""What may stand between two characters of a word, and not be part of it."""

_DRIFT = 2048
"""How far a secret is looked for from where its word suggests, since expansions move it."""
_LEAD = 12
"""How much of the text before a secret tells it from the same characters elsewhere in the word."""
_LONGEST_RESPELLED = 256
_MOST_RESPELLED = 1000
"""Past this many secrets that are broken up by quotes, each is masked up to its first quote."""


class Hidden(NamedTuple):
    spans: list[Span]
    values: set[str]
    """The secrets themselves, which a remark about the command may repeat."""


def hidden_in(command: str, effects: Sequence[Effect], held: Spans, *, is_unreadable: bool) -> Hidden:
    """`held` is where the findings are."""
    reader = WordReader(command, effects, held)
    words = reader.words()
    _mark_repeats(words)
    targets = _Targets(command, words, is_unreadable)
    locator = _Locator(command)
    hidden = Hidden([], set())
    for word in words:
        secrets = [secret for secret in word.secrets if not targets.include(secret, word.text)]
        hidden.values.update(word.text[secret.start : secret.end] for secret in secrets)
        if word.is_written:
            hidden.spans.extend(locator.places(word, secrets))

    read = Spans(word.text.span for word in words if _is_fully_read(word, reader.programs, command))
    for secret in secrets_in(command):
        if secret.is_token or not (
            read.overlaps(secret.start, secret.start + 1) or targets.include(secret, command)
        ):
            start, end = _inert_part(command, secret)
            hidden.spans.append((start, end))
            hidden.values.add(command[start:end])
    hidden.values.discard("")
    return hidden


def _is_fully_read(word: Word, programs: Spans, command: str) -> bool:
    """Whether the word's span holds this word and no other."""
    start, end = word.text.span
    if word.role is Role.TARGET and command.startswith(word.text, start) and end - start == len(word.text):
        return word.is_written
    is_as_written = not _EXPANSION.search(command, start, min(end, start + len(word.text) + _DRIFT))
    return word.is_written and is_as_written and not programs.overlaps(start, end)


def _inert_part(command: str, secret: Secret) -> Span:
    inert = _INERT.match(command, secret.start, secret.end)
    return inert.span() if inert else (secret.start, secret.start)


def _values_of(words: list[Word]) -> set[str]:
    return {word.text[secret.start : secret.end] for word in words for secret in word.secrets}


def _mark_repeats(words: list[Word]) -> None:
    """Mark a secret where it comes from, as in `P=x; mysql -p$P`, and where it is plainly repeated."""
    values = Values(_values_of(words))
    for word in words:
        if word.role not in (Role.SUPPLY, Role.ARGUMENT):
            continue
        for start, end in values.places_in(word.text):
            value = word.text[start:end]
            is_supplied = word.role is Role.SUPPLY and (
                looks_random(value) or _is_whole(word.text, start, end)
            )
            if is_supplied or looks_generated(value):
                word.secrets.append(Secret(start, end, word.name))


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether a value is all of a line that is printed, or all that follows a user's name in it."""
    starts_line = start == 0 or text.endswith((":", "\n", "\\n"), 0, start)
    return starts_line and (end == len(text) or text.startswith(("\n", "\\n"), end))


class _Targets:
    """The values that are assigned to a secret's name, and that the command goes on to act on."""

    def __init__(self, command: str, words: list[Word], is_unreadable: bool) -> None:
        self._variables = set(_VARIABLE.findall(command))
        self._runs_script = any(word.role is Role.TARGET and not word.is_written for word in words)
        self._unfollowed = self._variables if is_unreadable else set(_REWRITTEN_VARIABLE.findall(command))
        """The variables whose uses the words may not show."""
        expansions = Spans(found.span() for found in _EXPANSION.finditer(command))
        expanded = [word for word in words if not word.is_written or expansions.overlaps(*word.text.span)]
        values = Values(_values_of(words))
        self._in_held = values.found_in(_pieces(expanded, Role.TARGET, Role.HELD))
        self._in_others = values.found_in(_pieces(expanded, Role.ARGUMENT))

    def include(self, secret: Secret, text: str) -> bool:
        if secret.is_token or not secret.name:
            return False
        if secret.name not in self._variables and not self._runs_script:
            return False
        value = text[secret.start : secret.end]
        if value in self._in_held:
            return True
        is_used = value in self._in_others or secret.name in self._unfollowed
        is_path = "/" in value and not looks_generated(value.replace("/", "+"))
        return is_used and (is_path or not looks_random(value))


def _pieces(words: list[Word], *roles: Role) -> Iterator[str]:
    return (piece for word in words if word.role in roles for piece in word.rest())


class _Locator:
    """Finds where the secrets of a word are written in the command."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._respelled = 0

    def places(self, word: Word, secrets: list[Secret]) -> Iterator[Span]:
        text = word.text
        first, last = text.span
        shift = first
        for secret in sorted(set(secrets)):
            window = max(first, secret.start + shift - _DRIFT), min(last, secret.end + shift + _DRIFT)
            if found := self._find(text, secret, window, expected=secret.start + shift):
                shift = found[0] - secret.start
                yield found

    def _find(self, text: str, secret: Secret, window: Span, expected: int) -> Span | None:
        value = text[secret.start : secret.end]
        if window[0] <= expected and self._command.startswith(value, expected, window[1]):
            return expected, expected + len(value)
        lead = text[max(0, secret.start - _LEAD) : secret.start]
        for before in (lead, lead + "'", lead + '"', "'", '"', "=", ""):
            found = self._nearest(before + value, window, expected - len(before))
            if found >= 0:
                return found + len(before), found + len(before) + len(value)
        return self._find_respelled(value, window)

    def _nearest(self, needle: str, window: Span, expected: int) -> int:
        """Quotes push a secret to the right of where it is expected, so that side is tried first."""
        found = self._command.find(needle, max(window[0], expected), window[1])
        return found if found >= 0 else self._command.rfind(needle, *window)

    def _find_respelled(self, value: str, window: Span) -> Span | None:
        """Find a value that is written with quotes or backslashes inside it."""
        self._respelled += 1
        if len(value) <= _LONGEST_RESPELLED and self._respelled <= _MOST_RESPELLED:
            pattern = _QUOTING.join(map(re.escape, value))
        else:
            pattern = re.escape(re.split(r"\W", value)[0])
        found = re.compile(pattern).search(self._command, *window)
        return found.span() if found else None
