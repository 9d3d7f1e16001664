"""The hash that chains each entry of the decision log to the one before it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Connection, func, select

from interlock.model.decisions import base_gate
from interlock.store.tables import decisions, head

FIRST_HASH = "0" * 64
"""What the first entry chains from."""
HASH_VERSION = 2

_VERSION_1_COLUMNS = (
    "position",
    "kind",
    "session_id",
    "gate",
    "tier",
    "default",
    "chosen",
    "why",
    "cost_if_wrong",
    "approver",
    "actor",
    "scope",
    "slice",
    "tool_call_id",
    "revisit_when",
    "comment",
    "subject_id",
    "policy_revision",
)
_NOT_CONTENT = ("hash", "base_gate", "hash_version")
_ROWS_PER_READ = 2_000


@dataclass(frozen=True, slots=True)
class Verification:
    entries: int
    """How many entries, from the first, are sound."""
    hash: str
    """The hash of the last sound one. A copy kept elsewhere would expose a rewrite of the whole chain."""
    problem: str = ""


def entry_hash(previous: str, content: Mapping[str, Any]) -> str:
    """The hash of an entry, given the values of its columns by name.

    Empty columns are left out, so a column that is added later changes no earlier entry's hash.
    """
    filled = {name: value for name, value in content.items() if value}
    filled["recorded_at"] = repr(float(content["recorded_at"]))
    return hashlib.sha256(msgspec.json.encode((HASH_VERSION, previous, filled), order="sorted")).hexdigest()


def verify(connection: Connection) -> Verification:
    """Recompute the chain, up to where it ended when the check began."""
    position = decisions.c.position
    newest = select(func.coalesce(func.max(position), 0)).scalar_subquery()
    end, end_hash, stored = connection.execute(select(head.c.position, head.c.hash, newest)).one()
    sound, previous = 0, FIRST_HASH
    names = [str(column.name) for column in decisions.columns]
    query = select(decisions).where(position <= end).order_by(position).limit(_ROWS_PER_READ)
    while rows := connection.execute(query.where(position > sound)).all():
        for row in rows:
            if row.position != sound + 1:
                return Verification(sound, previous, f"entry {sound + 1} is missing")
            if not _is_intact(previous, dict(zip(names, row, strict=True))):
                return Verification(sound, previous, f"entry {sound + 1} has been altered")
            sound, previous = sound + 1, row.hash
    if sound != end:
        return Verification(sound, previous, f"entry {sound + 1} is missing")
    if previous != end_hash or stored != end:
        return Verification(sound, previous, "the end of the log has been altered")
    return Verification(sound, previous)


def _is_intact(previous: str, row: dict[str, Any]) -> bool:
    stored_hash, stored_base_gate, version = (row.pop(name) for name in _NOT_CONTENT)
    if stored_base_gate != base_gate(row["gate"]):
        return False
    if version == 1:
        return bool(stored_hash == _version_1_hash(previous, row))
    return bool(version == HASH_VERSION and stored_hash == entry_hash(previous, row))


def _version_1_hash(previous: str, content: dict[str, Any]) -> str | None:
    """Version 1 hashed a fixed list of columns by position. Such an entry must have no other filled."""
    recorded_at = content.pop("recorded_at")
    values = [content.pop(name) for name in _VERSION_1_COLUMNS]
    if any(content.values()):
        return None
    return hashlib.sha256(msgspec.json.encode((previous, repr(recorded_at), values))).hexdigest()
