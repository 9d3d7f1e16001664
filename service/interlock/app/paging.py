"""Opaque page tokens. Each holds a place, and is good only for the listing that it came from."""

import base64
from typing import TypeVar

import msgspec

from interlock.model import fields

T = TypeVar("T")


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


def _mark(listing: object) -> str:
    return fields.digest(listing)[:8]
