"""Brace expansion: `a{b,c}` and `{1..3}`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from interlock.model.text import SOME_NUMBER
from interlock.readers.limits import ITEM_SIZE, Budget
from interlock.readers.shell.parse.syntax import Part, Text

_NUMBERS = r"(-?\d{1,18})\.\.(-?\d{1,18})"
_LETTERS = r"([A-Za-z])\.\.([A-Za-z])"
_INCREMENT = r"\.\.-?(\d{1,18})"
_RANGE = re.compile(f"(?:{_NUMBERS}|{_LETTERS})(?:{_INCREMENT})?", re.ASCII)
_PADDED = re.compile(r"-?0\d")
_BRACE_OR_COMMA = re.compile(r"([{,}])")
_LONGEST_RANGE = 64
"""A longer range of numbers becomes its two ends and an unknown number."""

_Token = Part | str
"""A string is one of `{`, `,` and `}`, unquoted."""


def expand_braces(parts: list[Part], budget: Budget) -> list[list[Part]]:
    tokens = list(_tokens(parts))
    groups = _groups(tokens)

    def expand(at: int, end: int) -> list[list[Part]]:
        words: list[list[Part]] = [[]]
        while at < end:
            marks = groups.get(at, [])
            if len(marks) > 2:
                with budget:
                    middles = [word for a, b in pairwise(marks) for word in expand(a + 1, b)]
            else:
                middles = _range(tokens[at + 1]) if marks and marks[1] == at + 2 else []
            if middles:
                budget.produce(ITEM_SIZE * len(middles) * sum(len(word) + 4 for word in words))
                words = [word + middle for word in words for middle in middles]
                at = marks[-1]
            else:
                token = tokens[at]
                budget.produce(ITEM_SIZE * len(words))
                for word in words:
                    word.append(Text(token, quoted=False) if isinstance(token, str) else token)
            at += 1
        return words

    return expand(0, len(tokens)) if groups else [parts]


def _groups(tokens: list[_Token]) -> dict[int, list[int]]:
    """For the place of each `{` that is closed, the places of itself, its commas and its `}`."""
    groups = {}
    unclosed: list[list[int]] = []
    for at, token in enumerate(tokens):
        if token == "{":
            unclosed.append([at])
        elif isinstance(token, str) and unclosed:
            unclosed[-1].append(at)
            if token == "}":
                group = unclosed.pop()
                groups[group[0]] = group
    return groups


def _tokens(parts: list[Part]) -> Iterator[_Token]:
    for part in parts:
        if isinstance(part, Text) and not part.quoted:
            for piece in filter(None, _BRACE_OR_COMMA.split(part.value)):
                yield piece if piece in ("{", ",", "}") else Text(piece, quoted=False)
        else:
            yield part


def _range(token: _Token) -> list[list[Part]]:
    if not (isinstance(token, Text) and not token.quoted and (found := _RANGE.fullmatch(token.value))):
        return []
    first, last = (ord(found[3]), ord(found[4])) if found[3] else (int(found[1]), int(found[2]))
    direction = 1 if first <= last else -1
    members = range(first, last + direction, direction * (int(found[5] or 1) or 1))
    if found[3]:
        values = [chr(member) for member in members]
    else:
        padded = any(_PADDED.match(bound) for bound in found.group(1, 2))
        width = max(map(len, found.group(1, 2))) if padded else 0
        values = [str(member).zfill(width) for member in members[:_LONGEST_RANGE]]
        if len(members) > _LONGEST_RANGE:
            values[1:] = [SOME_NUMBER, str(members[-1]).zfill(width)]
    return [[Text(value, quoted=True)] for value in values]
