"""Enums and times, between their forms on the wire and in the service."""

from enum import Enum
from typing import Any, Generic, TypeVar

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from interlock.model import fields

E = TypeVar("E", bound=Enum)

_YEAR_10000 = 253_402_300_800


class EnumMap(Generic[E]):
    """Pairs the members of an enum with the wire's values of the same name. Zero is None."""

    def __init__(self, members: type[E], wire: Any) -> None:
        prefix = wire.Name(0).removesuffix("UNSPECIFIED")
        self.number: dict[E | None, Any] = {None: 0} | {m: wire.Value(prefix + m.name) for m in members}
        self._members = {number: member for member, number in self.number.items()}
        self._names = ", ".join(wire.keys()[1:])

    def member(self, field: str, number: int) -> E | None:
        if number not in self._members:
            raise fields.invalid(f"`{field}` has the unknown value {number}; use one of {self._names}")
        return self._members[number]


def timestamp(seconds: float | None) -> Timestamp | None:
    if seconds is None:
        return None
    whole, micros = divmod(round(seconds * 1e6), 1_000_000)
    return Timestamp(seconds=whole, nanos=micros * 1_000)


def moment(message: Any, field: str) -> float | None:
    """Read a timestamp field."""
    if not message.HasField(field):
        return None
    value: Timestamp = getattr(message, field)
    if not (0 <= value.seconds < _YEAR_10000 - 1 and 0 <= value.nanos < 1e9):
        raise fields.invalid(f"`{field}` is out of range; give a time between the years 1970 and 9999")
    return (value.seconds * 1_000_000 + value.nanos // 1_000) / 1e6


def seconds(duration: Duration) -> float:
    return duration.seconds + duration.nanos / 1e9
