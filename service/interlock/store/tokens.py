"""Making and ending tokens."""

import msgspec
from sqlalchemy import insert, update

from interlock.model.tokens import Token
from interlock.store.tables import tokens
from interlock.store.transaction import Transaction

_IS_NOT_REVOKED = tokens.c.revoked_at.is_(None)


def add(tx: Transaction, token: Token) -> None:
    groups = msgspec.json.encode(token.groups).decode()
    tx.write(insert(tokens), msgspec.structs.asdict(token) | {"groups": groups})
    tx.head.token_version += 1


def revoke(tx: Transaction, name: str) -> bool:
    """Say whether a live token had this name."""
    revoked = tx.write(update(tokens).where(tokens.c.name == name, _IS_NOT_REVOKED).values(revoked_at=tx.now))
    tx.head.token_version += revoked
    return revoked > 0


def end_expired(tx: Transaction) -> None:
    expired = update(tokens).where(tokens.c.expires_at <= tx.now, _IS_NOT_REVOKED)
    tx.head.token_version += tx.write(expired.values(revoked_at=tokens.c.expires_at))
