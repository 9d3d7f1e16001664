"""Appending to the decision log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from interlock.model.decisions import SAME_DECISION, Decision, base_gate
from interlock.store.chain import HASH_VERSION, entry_hash
from interlock.store.rows import DECISION_FIELDS, PERIOD_SECONDS
from interlock.store.tables import decisions, tallies
from interlock.store.transaction import Transaction

COLUMNS = [decisions.c[name] for name in DECISION_FIELDS]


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
    by_key: dict[tuple[str, str, str], _Tally] = {}
    previous = None
    for entry in entries:
        key = (base_gate(entry.gate), entry.tier or "", entry.kind)
        tally = by_key.get(key) or by_key.setdefault(key, _Tally(entry.position))
        tally.last = entry.position
        tally.entries += 1
        decision = [getattr(entry, name) for name in SAME_DECISION]
        if decision != previous:
            tally.decisions += 1
        previous = decision
    period = int(tx.now // PERIOD_SECONDS)
    # INVARIANT: the table's columns are in the order of these values.
    rows = [
        (period, *key, each.entries, each.decisions, each.first, each.last) for key, each in by_key.items()
    ]
    tx.insert(tallies, rows, or_update=("last_position",), or_add=("entries", "decisions"))
