"""Edits to JSON text that leave every other character where it was, comments included."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_DECODER = json.JSONDecoder()
_BLANKS = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r"\n([ \t]+)\"")
_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[]}}])")


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


class _Container(NamedTuple):
    """An object or a list, by its places in the text."""

    opening: int
    members: list[_Member]
    closing: int


def parse(text: str, allows_comments: bool = False, allows_trailing_commas: bool = False) -> dict[str, Any]:
    """Raises `ValueError`, with a message for the file's owner."""
    if allows_comments:
        text = _blank_out(_COMMENT, text)
    if allows_trailing_commas:
        text = _blank_out(_TRAILING_COMMA, text)
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        is_comment = text.startswith(("//", "/*", "#"), error.pos)
        problem = "a comment that the agent does not allow" if is_comment else f"a JSON error ({error.msg})"
        raise ValueError(f"line {error.lineno}, column {error.colno} has {problem}") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def append(text: str, keys: Keys, name: str | None, value: object) -> str:
    """Add a member to the object at `keys` or, with no name, an item to the list there."""
    opening, members, closing = _container(text, keys)
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = _INDENT.search(text)
    unit = indented[1] if indented else "  "
    lead = margin = ""  # What goes before the member, and between it and the closing bracket.
    if members and "\n" in text[opening : members[0].start]:
        lead = newline + _indentation(text, members[0].start)
    elif not members and (indented or not keys):
        margin = newline + _indentation(text, opening)
        lead = margin + unit
    rendered = json.dumps(value, indent=unit if lead else None, ensure_ascii=False).replace("\n", lead)
    member = lead + ("" if name is None else f"{json.dumps(name)}: ") + rendered
    end = members[-1].end if members else opening + 1
    # A comment after the last member stays with that member.
    after_comments = len(text[:closing].rstrip()) if lead else end
    if not members:
        ending = margin if after_comments == end else ""
        return f"{text[:after_comments]}{member}{ending}{text[after_comments:]}"
    trailing_comma = _comma_after(text, end)
    if trailing_comma is not None:
        at = max(after_comments, trailing_comma + 1)
        return f"{text[:at]}{member},{text[at:]}"
    return f"{text[:end]},{text[end:after_comments]}{member}{text[after_comments:]}"


def remove(text: str, keys: Keys) -> str:
    """Take out a member, with the blanks before it and one comma. It undoes an `append` exactly."""
    opening, members, _ = _container(text, keys[:-1])
    index = [member.key for member in members].index(keys[-1])
    member = members[index]
    start, end = len(text[: member.start].rstrip()), member.end
    is_on_own_line = "\n" in text[start : member.start]
    previous_end = members[index - 1].end if index else opening + 1
    rest_of_line = text[end:].partition("\n")[0].strip(", \t\r")
    if rest_of_line and "//" in text[previous_end:start].rpartition("\n")[2]:
        start = member.start  # Joining the lines would put the rest of this one inside a comment.
    comma = _comma_after(text, end)
    if comma is not None:
        return text[:start] + text[end:comma] + text[comma + 1 :]
    if index:
        comma = _comma_after(text, previous_end)
        assert comma is not None
        return text[:comma] + text[comma + 1 : start] + text[end:]
    margin = ("\r\n" if "\r\n" in text else "\n") + _indentation(text, opening)
    if is_on_own_line and start == opening + 1 and text.startswith(margin, end):
        end += len(margin)
    return text[:start] + text[end:]


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Turn whatever the pattern's group matches into spaces, so that every place stays the same."""
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0], text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"one object has the key {json.dumps(key)} twice")
        result[key] = value
    return result


def _skip_blanks(text: str, at: int) -> int:
    blanks = _BLANKS.match(text, at)
    assert blanks
    return blanks.end()


def _indentation(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: _skip_blanks(line, 0)]


def _comma_after(text: str, at: int) -> int | None:
    plain = _blank_out(_COMMENT, text)
    at = _skip_blanks(plain, at)
    return at if plain[at] == "," else None


def _container(text: str, keys: Keys) -> _Container:
    plain = _blank_out(_TRAILING_COMMA, _blank_out(_COMMENT, text))
    container = _container_at(plain, _skip_blanks(plain, 0))
    for key in keys:
        opening = next(member.value for member in container.members if member.key == key)
        container = _container_at(plain, opening)
    return container


def _container_at(plain: str, opening: int) -> _Container:
    members: list[_Member] = []
    at = _skip_blanks(plain, opening + 1)
    while plain[at] not in "]}":
        key, value = len(members), at
        if plain[opening] == "{":
            key, colon = _DECODER.raw_decode(plain, at)
            value = _skip_blanks(plain, _skip_blanks(plain, colon) + 1)
        end = _DECODER.raw_decode(plain, value)[1]
        members.append(_Member(key, at, value, end))
        at = _skip_blanks(plain, end)
        if plain[at] == ",":
            at = _skip_blanks(plain, at + 1)
    return _Container(opening, members, at)
