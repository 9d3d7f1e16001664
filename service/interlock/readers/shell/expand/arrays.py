"""Arrays with gaps or named keys. An array stays a tuple of strings, and an element may carry its key."""

import re

from interlock.model.text import UNKNOWN

Elements = tuple[str, ...]

_NUMBER = re.compile(r"-?[0-9]{1,9}")


class Array(tuple[str, ...]):
    """A value that was assigned as an array. In zsh, an index into any other value picks characters."""

    __slots__ = ()


class _Keyed(str):
    __slots__ = ("key",)
    key: str


def keyed(key: str, value: str) -> str:
    element = _Keyed(value)
    element.key = key
    return element


def entries(elements: Elements) -> dict[str, str]:
    """An element with no key of its own follows the last that has a number."""
    found, number = {}, -1
    for element in elements:
        key = element.key if isinstance(element, _Keyed) else str(number + 1)
        number = int(key) if _NUMBER.fullmatch(key) else number
        found[key] = element
    return found


def has_keys(elements: Elements) -> bool:
    """Whether it is an associative array."""
    return any(isinstance(element, _Keyed) and not _NUMBER.fullmatch(element.key) for element in elements)


def candidates(elements: Elements, index: str) -> Elements:
    """What `${array[index]}` may be."""
    found = entries(elements)
    if (key := _key(found, index)) is None or any(UNKNOWN in each for each in found):
        return elements
    return (found[key],) if key in found else ()


def assigned(elements: Elements, index: str, value: str, is_associative: bool) -> Elements:
    found = entries(elements)
    key = index if is_associative and UNKNOWN not in index else _key(found, index)
    found[f"{UNKNOWN}{len(found)}" if key is None else key] = value
    keys = sorted(found, key=int) if all(map(_NUMBER.fullmatch, found)) else found
    return Array(keyed(key, found[key]) for key in keys)


def without(elements: Elements, index: str) -> Elements:
    found = entries(elements)
    gone = _key(found, index)
    return Array(keyed(key, value) for key, value in found.items() if key != gone)


def _key(found: dict[str, str], index: str) -> str | None:
    """None if it is unknown, as is a name that an indexed array would read as arithmetic."""
    if any(not _NUMBER.fullmatch(key) and UNKNOWN not in key for key in found):
        return None if UNKNOWN in index else index
    if not _NUMBER.fullmatch(index):
        return None
    end = max((int(key) for key in found if UNKNOWN not in key), default=-1) + 1
    return str(int(index) + (end if index.startswith("-") else 0))
