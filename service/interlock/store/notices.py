"""Leases on telling a human about a prompt, so that replicas and restarts do not repeat one another."""

from sqlalchemy import delete, insert, select, update

from interlock.store.tables import notices
from interlock.store.transaction import Transaction


def claim(tx: Transaction, key: str, seconds: float) -> float | None:
    """Take the lease, or else say until when another holds it."""
    tx.write(delete(notices).where(notices.c.held_until <= tx.now))
    held_until: float | None = tx.connection.scalar(select(notices.c.held_until).where(notices.c.key == key))
    if held_until is None:
        tx.write(insert(notices), {"key": key, "held_until": tx.now + seconds})
    return held_until


def hold(tx: Transaction, key: str, until: float) -> None:
    tx.write(update(notices).where(notices.c.key == key).values(held_until=until))
