"""Named credentials. Only a token's hash is stored."""

from enum import StrEnum

import msgspec
from sqlalchemy import Connection, insert, select, update

from interlock.store.tables import tokens
from interlock.store.transaction import Transaction


class Role(StrEnum):
    AGENT = "agent"
    REVIEWER = "reviewer"


class Token(msgspec.Struct, frozen=True):
    digest: str
    name: str
    role: Role
    created_at: float
    revoked_at: float | None = None


def every(connection: Connection) -> list[Token]:
    """Oldest first, the revoked among them."""
    rows = connection.execute(select(tokens).order_by(tokens.c.created_at)).all()
    return msgspec.convert(rows, list[Token], from_attributes=True)


def add(tx: Transaction, token: Token) -> None:
    tx.write(insert(tokens), msgspec.structs.asdict(token))
    tx.head.token_version += 1


def revoke(tx: Transaction, name: str) -> bool:
    """Say whether a live token had this name."""
    live = update(tokens).where(tokens.c.name == name, tokens.c.revoked_at.is_(None))
    revoked = tx.write(live.values(revoked_at=tx.now))
    tx.head.token_version += revoked
    return revoked > 0
