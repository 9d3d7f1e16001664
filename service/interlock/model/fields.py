"""Checks on what callers send, and the limits on its size."""

import hashlib
import re

import msgspec

from interlock.model.errors import InterlockError, Reason
from interlock.model.visible import is_blank

MAX_NAME = 256
"""Session ids, gates, slices, option ids and labels."""
MAX_CALL_ID = 1_024
MAX_PATH = 4_096
MAX_TEXT = 16_384
"""Reasons, questions and comments."""
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def invalid(message: str) -> InterlockError:
    return InterlockError(Reason.INVALID_FIELD, message)


def optional(field: str, value: str, limit: int = MAX_TEXT) -> str:
    """Return `value` if both databases can store it."""
    if len(value) > limit:
        raise invalid(f"`{field}` has {len(value):,} characters; shorten it to {limit:,}")
    if "\0" in value:
        raise invalid(f"`{field}` holds a NUL character; remove it")
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise invalid(f"`{field}` holds a lone surrogate; send valid Unicode") from None
    return value


def required(field: str, value: str, limit: int = MAX_TEXT) -> str:
    starts_plainly = value.isascii() and value[:1].isalnum()
    if not starts_plainly and is_blank(value):
        raise invalid(f"`{field}` is blank; give it a value")
    return optional(field, value, limit)


def storable(text: str) -> str:
    """`text` with a stand-in for each character that a database would refuse, so that spans still fit."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def session_id(value: str) -> str:
    return required("session_id", value, MAX_NAME)


def digest(*parts: object) -> str:
    """Identifies some values without keeping them."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()
