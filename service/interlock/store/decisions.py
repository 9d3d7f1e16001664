"""Appending to the decision log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import text

from interlock.model.decisions import SAME_DECISION, Decision, base_gate
from interlock.store.chain import HASH_VERSION, entry_hash
from interlock.store.rows import DECISION_FIELDS, PERIOD_SECONDS
from interlock.store.tables import decisions
from interlock.store.transaction import Transaction

COLUMNS = [decisions.c[name] for name in DECISION_FIELDS]
_ADD_TO_TALLY = text(
    "INSERT INTO tallies (period, gate, tier, kind, entries, decisions, first_position, last_position)"
    " VALUES (:period, :gate, :tier, :kind, :entries, :decisions, :first, :last)"
    " ON CONFLICT (period, gate, tier, kind) DO UPDATE SET entries = tallies.entries + excluded.entries,"
    " decisions = tallies.decisions + excluded.decisions, last_position = excluded.last_position"
)


@dataclass(slots=True)
class _Tally:
    first: int
    last: int = 0
    entries: int = 0
    decisions: int = 0


def append(tx: Transaction, entries: Iterable[Decision]) -> None:
    """Give each entry its position, time and hash, and store it."""
    appended = list(entries)
    if not appended:
        return
    rows = []
    for entry in appended:
        entry.position = tx.head.position = tx.head.position + 1
        entry.recorded_at = tx.now
        content = _content(entry)
        entry.hash = tx.head.hash = entry_hash(tx.head.hash, content)
        # INVARIANT: the table's columns are in the order of these values.
        rows.append((*content.values(), entry.hash, base_gate(entry.gate), HASH_VERSION))
    tx.insert(decisions, rows)
    _tally(tx, appended)


def _content(entry: Decision) -> dict[str, Any]:
    content = msgspec.structs.asdict(entry)
    del content["hash"], content["grant_state"]
    content["tier"] = entry.tier or ""
    content["spans"] = msgspec.json.encode(entry.spans).decode() if entry.spans else ""
    return content


def _tally(tx: Transaction, entries: list[Decision]) -> None:
    tallies: dict[tuple[str, str, str], _Tally] = {}
    previous = None
    for entry in entries:
        key = (base_gate(entry.gate), entry.tier or "", entry.kind)
        tally = tallies.get(key) or tallies.setdefault(key, _Tally(entry.position))
        tally.last = entry.position
        tally.entries += 1
        decision = [getattr(entry, name) for name in SAME_DECISION]
        if decision != previous:
            tally.decisions += 1
        previous = decision
    period = int(tx.now // PERIOD_SECONDS)
    rows = [
        {"period": period, "gate": gate, "tier": tier, "kind": kind, **msgspec.to_builtins(tally)}
        for (gate, tier, kind), tally in tallies.items()
    ]
    tx.write(_ADD_TO_TALLY, rows)
