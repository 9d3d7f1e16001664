"""Checks on what callers send, and the limits on its size."""

import hashlib
from collections.abc import Mapping

import msgspec

from interlock.policy.errors import InterlockError, Reason
from interlock.policy.gates import QUALIFIED_GATE_ID, Gate, Tier
from interlock.policy.masking import mask
from interlock.policy.visible import abridged, is_blank, visible

MAX_NAME = 256
"""Session ids, gates, slices, option ids and labels."""
MAX_CALL_ID = 1_024
MAX_PATH = 4_096
MAX_TEXT = 16_384
"""Reasons, questions and comments."""

_WAY_FORWARD = {
    Tier.HARD: "it needs a human: call RequestApproval with the command and your reason",
    Tier.SOFT: "it needs no approval: call RecordDeparture",
    Tier.DENY: "nothing passes it: take another way",
    Tier.OFF: "nothing is needed to pass it",
}


def invalid(message: str) -> InterlockError:
    return InterlockError(Reason.INVALID_FIELD, message)


def quoted(text: str) -> str:
    """A caller's text, fit to repeat in an error message."""
    return f"`{abridged(visible(mask(text[:MAX_PATH])), 80)}`"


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
    if is_blank(value):
        raise invalid(f"`{field}` is blank; give it a value")
    return optional(field, value, limit)


def session_id(value: str) -> str:
    return required("session_id", value, MAX_NAME)


def gate_of_tier(gates: Mapping[str, Gate], name: str, tier: Tier) -> Gate:
    """Look up `name`, which may carry a qualifier, and insist on its tier."""
    match = QUALIFIED_GATE_ID.fullmatch(optional("gate", name, MAX_NAME))
    gate = gates.get(match["id"]) if match else None
    if gate is None and name.partition(":")[0] in gates:
        raise InterlockError(
            Reason.UNKNOWN_GATE,
            f"the qualifier of gate {quoted(name)} is blank or has a space; mend it, or drop the colon",
        )
    if gate is None:
        known = ", ".join(gate.id for gate in gates.values() if gate.tier is tier)
        problem = f"unknown gate {quoted(name)}" if name else "`gate` is blank"
        raise InterlockError(
            Reason.UNKNOWN_GATE if name else Reason.INVALID_FIELD,
            f"{problem}; name one of the {tier} gates: {abridged(known, 1_500)}",
        )
    if gate.tier is not tier:
        message = f"gate `{gate.id}` is {gate.tier}, not {tier}; {_WAY_FORWARD[gate.tier]}"
        raise InterlockError(Reason.WRONG_TIER, message)
    return gate


def digest(*parts: object) -> str:
    """Identifies some values without keeping them."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def id_reused(request_id: str) -> InterlockError:
    message = f"request id {quoted(request_id)} was used with other content; give each request its own id"
    return InterlockError(Reason.ID_REUSED, message)
