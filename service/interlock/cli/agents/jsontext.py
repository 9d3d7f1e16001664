"""Edits to JSON text that leave every other character where it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_DECODER = json.JSONDecoder()
_BLANKS = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r"\n([ \t]+)")


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def parse(text: str) -> dict[str, Any]:
    """Raises `ValueError`, with a message for the file's owner."""
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        is_comment = text.startswith(("//", "/*", "#"), error.pos)
        problem = "a comment, which JSON does not allow" if is_comment else f"a JSON error ({error.msg})"
        raise ValueError(f"line {error.lineno}, column {error.colno} has {problem}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def append(text: str, keys: Keys, name: str | None, value: object) -> str:
    """Add a member to the object at `keys` or, with no name, an item to the list there."""
    opening = _find(text, keys)
    members, closing = _members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := _INDENT.search(text)) else "  "
    if members:
        lead = text[opening + 1 : members[0].start]
        lead = newline + lead.rpartition("\n")[2] if "\n" in lead else ""
    else:
        line = text[text.rfind("\n", 0, opening) + 1 : opening]
        margin = newline + line[: _skip(line, 0)]
        lead = margin + unit if found or not keys else ""
    rendered = json.dumps(value, indent=unit if lead else None, ensure_ascii=False).replace("\n", lead)
    member = lead + ("" if name is None else f"{json.dumps(name)}: ") + rendered
    if members:
        end = members[-1].end
        return f"{text[:end]},{member}{text[end:]}"
    return f"{text[: opening + 1]}{member}{margin if lead else ''}{text[closing:]}"


def remove(text: str, keys: Keys) -> str:
    opening = _find(text, keys[:-1])
    members, closing = _members(text, opening)
    index = [member.key for member in members].index(keys[-1])
    if index:
        return text[: members[index - 1].end] + text[members[index].end :]
    if members[1:]:
        return text[: members[0].start] + text[members[1].start :]
    return text[: opening + 1] + text[closing:]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"one object has the key {json.dumps(key)} twice")
        result[key] = value
    return result


def _skip(text: str, at: int) -> int:
    blanks = _BLANKS.match(text, at)
    assert blanks
    return blanks.end()


def _find(text: str, keys: Keys) -> int:
    at = _skip(text, 0)
    for key in keys:
        at = next(member.value for member in _members(text, at)[0] if member.key == key)
    return at


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or list that opens here, and where it closes."""
    members: list[_Member] = []
    at = _skip(text, opening + 1)
    while text[at] not in "]}":
        key, value = len(members), at
        if text[opening] == "{":
            key, colon = _DECODER.raw_decode(text, at)
            value = _skip(text, _skip(text, colon) + 1)
        end = _DECODER.raw_decode(text, value)[1]
        members.append(_Member(key, at, value, end))
        at = _skip(text, end)
        if text[at] == ",":
            at = _skip(text, at + 1)
    return members, at
