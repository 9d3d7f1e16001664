"""Sign-in links and signed-in browsers. Only a secret's hash is stored."""

from enum import StrEnum

import msgspec
from sqlalchemy import Connection, delete, insert, select

from interlock.store.tables import sign_ins
from interlock.store.transaction import Transaction


class Kind(StrEnum):
    LINK = "link"
    BROWSER = "browser"


class SignIn(msgspec.Struct, frozen=True):
    digest: str
    kind: Kind
    reviewer: str
    token_digest: str
    """Of the reviewer token that it stands for."""
    expires_at: float


def add(tx: Transaction, sign_in: SignIn) -> None:
    tx.write(delete(sign_ins).where(sign_ins.c.expires_at <= tx.now))
    tx.write(insert(sign_ins), msgspec.structs.asdict(sign_in))


def get(connection: Connection, digest: str) -> SignIn | None:
    row = connection.execute(select(sign_ins).where(sign_ins.c.digest == digest)).first()
    return msgspec.convert(row, SignIn, from_attributes=True) if row else None


def remove(tx: Transaction, digest: str) -> bool:
    """Say whether it was there."""
    return tx.write(delete(sign_ins).where(sign_ins.c.digest == digest)) > 0
