"""Sign-in links and signed-in browsers. Only a secret's hash is stored."""

from enum import StrEnum

import msgspec
from sqlalchemy import Connection, delete, insert, select

from interlock.model.tokens import Role
from interlock.store.tables import sign_ins
from interlock.store.transaction import Transaction


class Kind(StrEnum):
    LINK = "link"
    BROWSER = "browser"
    """A key, which `interlock review` may hold too."""


class SignIn(msgspec.Struct, frozen=True, kw_only=True):
    digest: str
    kind: Kind
    reviewer: str
    token_digest: str
    """Of the token that it stands for. It is empty for a person who signed on."""
    expires_at: float
    role: Role
    groups: tuple[str, ...]


def add(tx: Transaction, sign_in: SignIn) -> None:
    tx.write(delete(sign_ins).where(sign_ins.c.expires_at <= tx.now))
    groups = msgspec.json.encode(sign_in.groups).decode()
    tx.write(insert(sign_ins), msgspec.structs.asdict(sign_in) | {"groups": groups})


def get(connection: Connection, digest: str) -> SignIn | None:
    row = connection.execute(select(sign_ins).where(sign_ins.c.digest == digest)).mappings().first()
    if row is None:
        return None
    content = {name: row[name] for name in SignIn.__struct_fields__}
    content["groups"] = msgspec.json.decode(row["groups"] or "[]")
    return msgspec.convert(content, SignIn)


def remove(tx: Transaction, digest: str) -> bool:
    """Say whether it was there."""
    return tx.write(delete(sign_ins).where(sign_ins.c.digest == digest)) > 0
