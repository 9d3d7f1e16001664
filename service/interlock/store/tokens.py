"""Named credentials. Only a token's hash is stored."""

from enum import StrEnum

import msgspec
from sqlalchemy import Connection, Executable, insert, select, update

from interlock.store.tables import tokens
from interlock.store.transaction import Transaction

_IS_NOT_REVOKED = tokens.c.revoked_at.is_(None)


class Role(StrEnum):
    AGENT = "agent"
    REVIEWER = "reviewer"
    AUDITOR = "auditor"
    """Reads what a reviewer can, and changes nothing."""


class Token(msgspec.Struct, frozen=True):
    digest: str
    name: str
    role: Role
    created_at: float
    revoked_at: float | None = None
    """Once a token has expired, this is set to `expires_at`, so that no change of the clock revives it."""
    expires_at: float | None = None
    groups: tuple[str, ...] = ()
    owner: str = ""
    """The person whom it belongs to."""

    def is_live(self, now: float) -> bool:
        return self.revoked_at is None and (self.expires_at is None or now < self.expires_at)


def every(connection: Connection) -> list[Token]:
    """Oldest first, the revoked among them."""
    return _fetch(connection, select(tokens).order_by(tokens.c.created_at))


def get(connection: Connection, digest: str) -> Token | None:
    return next(iter(_fetch(connection, select(tokens).where(tokens.c.digest == digest))), None)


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


def _fetch(connection: Connection, query: Executable) -> list[Token]:
    rows = [dict(zip(Token.__struct_fields__, row, strict=True)) for row in connection.execute(query)]
    for row in rows:
        row["groups"] = msgspec.json.decode(row["groups"])
    return msgspec.convert(rows, list[Token])
