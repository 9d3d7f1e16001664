"""Receipts: what each request id or tool call id led to, so that repeating it is safe."""

import msgspec
from sqlalchemy import Connection, bindparam, delete, exists, select

from interlock.store.tables import calls, prompts
from interlock.store.transaction import Transaction

REPLAY_SECONDS = 60
"""How long a tool call that was allowed may be repeated, in case its reply was lost."""
_PRUNED_AT_ONCE = 200

_BY_KEY = select(calls).where(calls.c.key == bindparam("key"))


class Receipt(msgspec.Struct, frozen=True):
    key: str
    subject_id: str = ""
    """The prompt or departure that it led to."""
    fingerprint: str = ""
    allowed_at: float | None = None

    def is_replayable(self, now: float) -> bool:
        """Whether the call was allowed so recently that a repeat may be a retry after a lost reply."""
        return self.allowed_at is not None and abs(now - self.allowed_at) <= REPLAY_SECONDS


def get(connection: Connection, key: str) -> Receipt | None:
    row = connection.execute(_BY_KEY, {"key": key}).first() if key else None
    return Receipt(row.key, row.subject_id, row.fingerprint, row.allowed_at) if row else None


def save(tx: Transaction, receipt: Receipt) -> None:
    """A call with no key cannot be repeated, and its receipt is not kept."""
    if receipt.key:
        row = (receipt.key, receipt.fingerprint, receipt.subject_id, tx.now, receipt.allowed_at)
        tx.insert(calls, [row], or_update=("subject_id", "recorded_at", "allowed_at"))


def prune(tx: Transaction, before: float) -> bool:
    """Delete some old receipts that have outlived their prompts. Say whether there may be more."""
    has_prompt = exists().where(prompts.c.id == calls.c.subject_id)
    is_old = calls.c.recorded_at < min(before, tx.now - REPLAY_SECONDS)
    stale = select(calls.c.key).where(is_old, ~has_prompt).limit(_PRUNED_AT_ONCE)
    return tx.write(delete(calls).where(calls.c.key.in_(stale))) == _PRUNED_AT_ONCE
