"""Opaque page tokens. Each holds a place, and is good only for the listing that it came from."""

import base64
from typing import Annotated, TypeVar, cast

import msgspec

from interlock.model import fields

T = TypeVar("T")

Position = cast(type[int], Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)])
"""A place in the log, small enough for both databases."""
_MARK_LENGTH = 8


def page_size(asked: int, default: int = 100, most: int = 1_000) -> int:
    return min(asked or default, most)


def encode(listing: object, place: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode((_mark(listing), place))).decode()


def decode(token: str, listing: object, kind: type[T]) -> T | None:
    if not token:
        return None
    try:
        mark, place = msgspec.json.decode(base64.urlsafe_b64decode(token), type=tuple[str, object])
        if mark == _mark(listing):
            return msgspec.convert(place, kind)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        pass
    raise fields.invalid("`page_token` is not from a call with these filters; start again without it")


def decode_time_and_id(token: str, listing: object) -> tuple[float, str] | None:
    place = decode(token, listing, tuple[float, str])
    if place:
        fields.optional("page_token", place[1])
    return place


def _mark(listing: object) -> str:
    return fields.digest(listing)[:_MARK_LENGTH]
