"""The values of PowerShell, as far as a script's text reveals them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from interlock.model.text import UNKNOWN
from interlock.readers.powershell.syntax import Script

TRUE, FALSE = "True", "False"


class FileItem(str):
    """A file or folder that a cmdlet has listed, as its absolute path, which may hold globs."""

    __slots__ = ()


class Process(str):
    """The running processes of this name."""

    __slots__ = ()


@dataclass(frozen=True, slots=True, eq=False)
class Table:
    entries: dict[str, Value]
    """The keys are in lower case."""


Item = str | Table | Script
Value = tuple[Item, ...]
"""An array, of one item for a single value and of none for `$null`."""

NOT_KNOWN: Value = (UNKNOWN,)


class Either(tuple[Item, ...]):
    """The items of several values, of which only one comes about, as from an `if`."""

    choices: list[Value]


def either(choices: Iterable[Value]) -> Value:
    distinct = list(dict.fromkeys(each for choice in choices for each in choices_of(choice)))
    if len(distinct) == 1:
        return distinct[0]
    value = Either(item for choice in distinct for item in choice)
    value.choices = distinct
    return value


def choices_of(value: Value) -> list[Value]:
    return value.choices if isinstance(value, Either) else [value]


def text_of(item: Item) -> str:
    if isinstance(item, Script):
        return item.source
    return item if isinstance(item, str) else UNKNOWN


def texts_of(value: Value) -> list[str]:
    return [text_of(item) for item in value]


def as_text(value: Value, separator: str = " ") -> str:
    return separator.join(texts_of(value))
