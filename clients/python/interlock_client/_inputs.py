"""A tool's arguments as the JSON values that a rule can test and a reviewer can read."""

import dataclasses
import math
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any

from google.protobuf.struct_pb2 import Struct

from interlock_client._errors import bad_input

_MAX_DEPTH = 30
"""Protobuf refuses to decode a `Struct` that is nested much deeper."""
_LARGEST_EXACT_INTEGER = 2**53

ToolInput = Mapping[str, Any] | Struct


def as_struct(arguments: ToolInput) -> Struct:
    if isinstance(arguments, Struct):
        return arguments
    if not isinstance(arguments, Mapping):
        raise TypeError(f"a tool's input maps names to values, and this is a {type(arguments).__name__}")
    struct = Struct()
    struct.update(_plain(arguments, 0))
    return struct


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value, depth)
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Real | Decimal):
        return _number(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="backslashreplace")
    if depth > _MAX_DEPTH:
        raise bad_input(f"a tool's input is nested more than {_MAX_DEPTH} levels deep")
    value = _opened(value)
    if isinstance(value, Mapping):
        return {str(name): _plain(each, depth + 1) for name, each in value.items()}
    if isinstance(value, Sequence):
        return [_plain(each, depth + 1) for each in value]
    return str(value)


def _number(value: Real | Decimal) -> float | str:
    """A number that a double cannot hold goes as text, so that an approval never covers its neighbour."""
    if isinstance(value, int):
        return value if abs(value) <= _LARGEST_EXACT_INTEGER else str(value)
    number = float(value)
    is_exact = math.isfinite(number) and (number == value or Decimal(repr(number)) == value)
    return number if is_exact else str(value)


def _opened(value: Any) -> Any:
    """The parts of a set, a dataclass or a Pydantic model."""
    if isinstance(value, Set):
        return sorted(value, key=str)
    if isinstance(value, type):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        return value.model_dump()
    return value
