"""Expanding a parameter as zsh does: arrays count from 1, and nothing is split unless a flag says so."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from interlock.model.text import SOME_NUMBER, UNKNOWN, with_pattern
from interlock.readers.limits import ITEM_SIZE
from interlock.readers.shell.expand import arrays, parameters, zsh_modifiers
from interlock.readers.shell.expand.arrays import Array
from interlock.readers.shell.expand.operators import LONGEST_MATCHED
from interlock.readers.shell.expand.parameters import ALL_ELEMENTS, TESTS_IF_SET, as_literal_as
from interlock.readers.shell.expand.pieces import Piece, join, separated, split, split_text, value_piece
from interlock.readers.shell.parse.syntax import Parameter, Part
from interlock.readers.shell.scope import Value

if TYPE_CHECKING:
    from interlock.readers.shell.expand.expander import Expander

_RANGE = re.compile(r"\s*+(-?[0-9]{1,9})\s*+(?:,\s*+(-?[0-9]{1,9})\s*+)?")
_KNOWN_FLAGS = frozenset("=~^@AfFjsz0kvPULCuoOnaiqQp")
_SPLITTING_FLAGS = frozenset("=fsz0")


def expand(parameter: Parameter, expander: Expander, is_value: bool) -> list[Piece]:
    flags = parameter.flags or {}
    index = expander.text(parameter.index) if parameter.index else None
    elements = _selected(_subject(parameter, flags, expander), parameter.name, index, expander)
    keeps_elements = "@" in flags or "@" in (parameter.name, index)
    if parameter.quoted and isinstance(elements, Array) and not keeps_elements:
        elements = _joined(elements, flags, expander)
    splits = not parameter.quoted and not is_value and expander.scope.has_option("shwordsplit")

    if parameter.operator in TESTS_IF_SET:
        elements = parameters.empty_or_not(parameter, elements, expander)
        operand = parameters.default(parameter, parameter.name, elements, expander, splits or "=" in flags)
        if operand is not None and not flags:
            return [piece for piece in operand if piece.text] or _pieces(("",), parameter, False)
        elements = elements if operand is None else (join(operand).text,)
    elif parameter.operator:
        elements = _operated(elements, parameter, expander)

    if parameter.prefix:
        return [value_piece(SOME_NUMBER)]
    if elements is None or not _KNOWN_FLAGS.issuperset(flags):
        return [Piece(UNKNOWN, UNKNOWN, splits=not parameter.quoted)]
    if "j" in flags or "F" in flags:
        elements = _joined(elements, flags, expander)
    elements = _restyled(_split(elements, flags, expander), flags)
    if not elements and not keeps_elements:
        elements = ("",)
    return _pieces(elements, parameter, splits)


def _subject(parameter: Parameter, flags: Mapping[str, str], expander: Expander) -> Value:
    name = "@" if parameter.name == "argv" else parameter.name
    if parameter.subject is not None:
        return _nested(parameter.subject, expander)
    if "P" in flags:
        name = expander.scope.scalar(name) or UNKNOWN
    value = parameters.look_up(name, expander) if name else ()
    if value is not None and "k" in flags and arrays.has_keys(value):
        entries = arrays.entries(value)
        return Array(text for pair in entries.items() for text in pair) if "v" in flags else Array(entries)
    if value is not None and (name in ALL_ELEMENTS or len(value) > 1):
        return Array(value)
    return value


def _nested(parts: list[Part], expander: Expander) -> Value:
    fields = split(expander.pieces(parts), expander.separators)
    elements = [with_pattern(field.text, field.pattern, (0, 0)) for field in fields]
    inner = parts[0] if parts else None
    is_split = isinstance(inner, Parameter) and not _SPLITTING_FLAGS.isdisjoint(inner.flags or ())
    return Array(elements) if is_split or len(elements) > 1 else tuple(elements)


def _selected(elements: Value, name: str, index: str | None, expander: Expander) -> Value:
    """What an index picks: elements of an array, or characters of any other value."""
    if not elements or index in ALL_ELEMENTS:
        return elements
    if expander.scope.has_option("ksharrays") and name not in ALL_ELEMENTS:
        return parameters.element_at(elements, name, index or "0", expander)
    if index is None:
        return elements
    if arrays.has_keys(elements):
        return parameters.element_at(elements, name, index, expander)
    found = _RANGE.fullmatch(index)
    if not isinstance(elements, Array):
        text = elements[0]
        return (text[_slice(found, len(text))],) if found and UNKNOWN not in text else None
    if not found:
        return elements if "," in index else parameters.element_at(elements, name, UNKNOWN, expander)
    if any(UNKNOWN in element for element in elements):  # An unknown element may be several.
        expander.is_guessing = True
    picked = elements[_slice(found, len(elements))]
    return Array(picked) if found[2] else picked


def _slice(found: re.Match[str], length: int) -> slice:
    """`[first,last]` counts from 1, or from the end if negative, and includes both."""
    first, last = (int(bound) for bound in (found[1], found[2] or found[1]))
    start = first - 1 if first >= 0 else length + first
    end = last if last >= 0 else length + last + 1
    return slice(max(start, 0), max(end, 0))


def _operated(elements: Value, parameter: Parameter, expander: Expander) -> Value:
    operator, operand = parameter.operator, expander.text(parameter.operand or [])
    if operator == "::=":
        expander.scope.set(parameter.name, operand)
        return (operand,)
    if not elements or operator in (":|", ":*"):  # The last two leave out some elements, so any may remain.
        return elements
    expander.budget.produce((LONGEST_MATCHED + len(operand)) * len(elements))
    if operator == ":#":
        return Array(element for element in elements if not _surely_matches(element, operand))
    if operator == ":" and operand[:1].isalpha():
        cwd = expander.scope.scalar("PWD") or UNKNOWN
        return tuple(as_literal_as(each, zsh_modifiers.modified(each, operand, cwd)) for each in elements)
    is_list = isinstance(elements, Array)
    return parameters.rewritten(elements, operator, operand, parameter.name, is_list, expander)


def _surely_matches(text: str, pattern: str) -> bool:
    return UNKNOWN not in text and len(text) + len(pattern) <= LONGEST_MATCHED and fnmatchcase(text, pattern)


def _joined(elements: tuple[str, ...], flags: Mapping[str, str], expander: Expander) -> tuple[str, ...]:
    if len(elements) == 1:
        return elements[:1]
    separator = "\n" if "F" in flags else flags.get("j", " ")
    expander.budget.produce(len(separator) * len(elements))
    return (separator.join(elements),)


def _split(elements: tuple[str, ...], flags: Mapping[str, str], expander: Expander) -> tuple[str, ...]:
    if _SPLITTING_FLAGS.isdisjoint(flags):
        return elements
    chunks: list[str] = []
    for element in elements:
        if "=" in flags or "z" in flags:
            parts = [part for part in split_text(element, expander.separators()) if part]
        else:
            separator = flags.get("s", "\n")  # Output that NULs separate is modelled as lines too.
            parts = element.split(separator) if separator else [*element]
        chunks += (as_literal_as(element, part) for part in parts if part or "@" in flags)
    expander.budget.produce(ITEM_SIZE * len(chunks))
    return tuple(chunks)


def _restyled(elements: tuple[str, ...], flags: Mapping[str, str]) -> tuple[str, ...]:
    """Apply the flags that change case, quoting and order."""
    for flag, modifier in (("U", "u"), ("L", "l"), ("q", "q"), ("Q", "Q")):
        if flag in flags:
            elements = tuple(zsh_modifiers.modified(element, modifier, "") for element in elements)
    if "C" in flags:
        elements = tuple(element.title() for element in elements)
    if "u" in flags:
        elements = tuple(dict.fromkeys(elements))
    if "a" not in flags and ("o" in flags or "O" in flags):
        elements = tuple(sorted(elements))
    return elements[::-1] if "O" in flags else elements


def _pieces(elements: tuple[str, ...], parameter: Parameter, splits: bool) -> list[Piece]:
    if not parameter.quoted:
        elements = tuple(element for element in elements if element)
    if splits or (not parameter.quoted and "~" in (parameter.flags or ())):
        return separated([Piece(element, element, splits) for element in elements])
    return separated([value_piece(element) for element in elements])
