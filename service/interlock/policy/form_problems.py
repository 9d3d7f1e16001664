"""Naming every place where TOML data does not have the form of its type.

msgspec stops at the first mistake, and does not say which key of a table it is under.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any

from msgspec import inspect

_LIST = "a list in [brackets], or for rules, exceptions and sections a [[double-bracket]] table"
_KINDS: dict[type[inspect.Type], tuple[type | tuple[type, ...], str]] = {
    inspect.StructType: (dict, "a table"),
    inspect.DictType: (dict, "a table"),
    inspect.VarTupleType: (list, _LIST),
    inspect.StrType: (str, "a string in quotes"),
    inspect.EnumType: (str, "a string in quotes"),
    inspect.BoolType: (bool, "true or false"),
    inspect.IntType: (int, "a whole number"),
    inspect.FloatType: ((int, float), "a number of seconds"),
    inspect.NoneType: (type(None), "nothing"),
    inspect.AnyType: (object, "anything"),
}
"""For each type, what TOML gives for it, and what to call that."""

_TOP_LEVEL_KEYS = ("include", "prefilter", "protected_branches", "watch")
"""TOML puts a key under the table above it, so these are easily written in the wrong place."""


def form_problems(data: dict[str, Any], expected: type) -> Iterator[str]:
    return _problems(data, inspect.type_info(expected), "")


def suggestion(name: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    close = get_close_matches(name, choices, n=1)
    return f"did you mean `{close[0]}`?" if close else f"use one of {', '.join(choices)}"


def _problems(value: Any, expected: inspect.Type, place: str) -> Iterator[str]:
    if isinstance(expected, inspect.UnionType):
        fitting = (member for member in expected.types if _fits(value, member))
        expected = next(fitting, expected.types[0])
    if not _fits(value, expected):
        yield f"{place}: wrong kind of value; write {_KINDS[type(expected)][1]}"
    elif isinstance(expected, inspect.StructType):
        yield from _in_struct(value, expected, place)
    elif isinstance(expected, inspect.DictType):
        yield from _in_dict(value, expected, place)
    elif isinstance(expected, inspect.VarTupleType):
        yield from _in_list(value, expected, place)
    elif problem := _in_scalar(value, expected):
        yield f"{place}: {problem}"


def _fits(value: Any, expected: inspect.Type) -> bool:
    if isinstance(value, bool):  # Python counts it as a number.
        return isinstance(expected, inspect.BoolType | inspect.AnyType)
    return isinstance(value, _KINDS[type(expected)][0])


def _in_struct(table: dict[str, Any], expected: inspect.StructType, place: str) -> Iterator[str]:
    known = {field.name: field for field in expected.fields}
    for key, value in table.items():
        inner = f"{place}.{key}".lstrip(".")
        if key in known:
            yield from _problems(value, known[key].type, inner)
        elif key in _TOP_LEVEL_KEYS:
            yield _misplaced(inner)
        else:
            yield f"{inner}: unknown key; {suggestion(key, known)}"
    for field in expected.fields:
        if field.required and field.name not in table:
            yield f"{place}: `{field.name}` is missing; add it"


def _in_dict(table: dict[str, Any], expected: inspect.DictType, place: str) -> Iterator[str]:
    for key, value in table.items():
        if place.endswith("gates") and "." not in key and isinstance(value, dict) and value:
            yield f'{place}.{key}: put the gate id in quotes: "{key}.{next(iter(value))}"'
        elif key in _TOP_LEVEL_KEYS and place.endswith(("gates", "packs", "programs")):
            yield _misplaced(f"{place}.{key}")
        else:
            yield from _problems(value, expected.value_type, f'{place}."{key}"')


def _misplaced(place: str) -> str:
    return f"{place}: this key is under a table; move it above the first [table] of the file"


def _in_list(items: list[Any], expected: inspect.VarTupleType, place: str) -> Iterator[str]:
    if expected.min_length and not items:
        yield f"{place}: it is empty; give at least one"
    for number, item in enumerate(items, 1):
        yield from _problems(item, expected.item_type, f"{place}[{number}]")


def _in_scalar(value: Any, expected: inspect.Type) -> str | None:
    match expected:
        case inspect.EnumType(cls=enum) if value not in map(str, enum):
            return f"`{value}` is not allowed; {suggestion(value, map(str, enum))}"
        case inspect.StrType(pattern=pattern, max_length=longest):
            if longest is not None and len(value) > longest:
                return f"`{value[:40]}` has {len(value):,} characters; shorten it to {longest:,}"
            if not re.search(pattern or "", value):
                return f"`{value[:40]}` has a stray character; reword it" if value.strip() else "it is blank"
        case inspect.FloatType(le=most) | inspect.IntType(le=most) if most and not 0 < value <= most:
            return f"{value} is out of range; give a number above 0 and up to {most:,.0f}"
    return None
