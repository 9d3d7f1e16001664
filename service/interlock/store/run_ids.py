"""Which step each Pi session id belongs to."""

from sqlalchemy import select

from interlock.store.tables import run_ids
from interlock.store.transaction import Transaction


def claim(tx: Transaction, session_id: str, claimant: str) -> str:
    """Claim the id if it is free, and return who holds it."""
    holder: str | None = tx.connection.scalar(select(run_ids.c.claimant).where(run_ids.c.id == session_id))
    if holder is None:
        tx.insert(run_ids, [(session_id, claimant)])
    return holder or claimant
