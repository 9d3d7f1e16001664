"""Entries of the decision log, and the hash that chains them."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum

import msgspec

from interlock.model.gates import Tier

FIRST_HASH = "0" * 64
"""What the first entry chains from."""


class DecisionKind(StrEnum):
    DEPARTURE = "departure"
    APPROVAL = "approval"
    DECLINE = "decline"
    DENIAL = "denial"
    REVOCATION = "revocation"
    CLOSURE = "closure"
    TIMEOUT = "timeout"


class Scope(StrEnum):
    ONCE = "once"
    SLICE = "slice"
    SESSION = "session"


class Approver(StrEnum):
    AGENT = "agent"
    USER = "user"


class Decision(msgspec.Struct, kw_only=True, gc=False):
    """One entry. The log fills in `position`, `recorded_at` and `hash` as it appends.

    A departure is the entry that recorded it, and its id is the entry's `subject_id`.
    """

    # INVARIANT: the order of the fields is part of the hash. `recorded_at` is first and `hash` last.
    recorded_at: float = 0
    """Seconds since the epoch, as are all times in Interlock."""
    position: int = 0
    kind: DecisionKind
    session_id: str
    gate: str
    tier: Tier
    default: str
    chosen: str
    why: str
    cost_if_wrong: str
    approver: Approver | None = None
    actor: str = ""
    scope: Scope = Scope.ONCE
    slice: str = ""
    tool_call_id: str = ""
    revisit_when: str = ""
    comment: str = ""
    subject_id: str = ""
    policy_revision: str
    hash: str = ""


def chain_hash(previous: str, fields: Sequence[object]) -> str:
    """The hash of an entry with these field values, the last of which is ignored."""
    return hashlib.sha256(msgspec.json.encode((previous, repr(fields[0]), fields[1:-1]))).hexdigest()


def base_gate(gate: str) -> str:
    """A gate's id without its qualifier."""
    return gate.partition(":")[0]
