"""How a browser comes to act for a reviewer. Each secret here dies with the token that it stands for."""

import secrets
from dataclasses import dataclass, replace

from interlock.app.credentials import Credentials, Principal, Role, list_tokens
from interlock.model import fields
from interlock.model.errors import InterlockError, Reason
from interlock.present.quoting import quoted
from interlock.store import sign_ins
from interlock.store.sign_ins import Kind, SignIn
from interlock.store.store import Store
from interlock.store.transaction import clock

LINK_MINUTES = 10
_LIFETIMES = {Kind.LINK: LINK_MINUTES * 60, Kind.BROWSER: 30 * 86_400}
_REFUSALS = {
    Kind.LINK: "this link has been used or has expired; run `interlock inbox` for a new one",
    Kind.BROWSER: "this browser is signed out; sign in again",
}


@dataclass(frozen=True, slots=True)
class Link:
    code: str
    reviewer: str

    def at(self, inbox_url: str) -> str:
        """The code is in the fragment, which a browser sends to no server, proxy or other site."""
        return f"{inbox_url}#sign-in={self.code}"


class SignIns:
    def __init__(self, store: Store, credentials: Credentials) -> None:
        self._store = store
        self._credentials = credentials

    async def new_link(self, token: str = "", name: str = "") -> Link:
        """A link for the reviewer token called `name`, else for `token`, else for the oldest live one."""
        if token and not name:
            reviewer = await self._credentials.verify_token(Role.REVIEWER, token)
            # If the token is also a stored one, the log should carry that name.
            names = {stored.digest: stored.name for stored in await list_tokens(self._store)}
            reviewer = replace(reviewer, name=names.get(reviewer.digest, reviewer.name))
        else:
            reviewer = await self._stored_reviewer(name)
        return Link(await self._issue(Kind.LINK, reviewer), reviewer.name)

    async def with_link(self, code: str) -> str:
        """Spend a link, and return the browser's key."""
        reviewer = await self._holder(Kind.LINK, code)
        if not await self._store.write(sign_ins.remove, fields.digest(code)):
            raise _refused(Kind.LINK)
        return await self._issue(Kind.BROWSER, reviewer)

    async def with_token(self, token: str) -> str:
        """Return a key, so that the browser need not keep the token."""
        return await self._issue(Kind.BROWSER, await self._credentials.verify_token(Role.REVIEWER, token))

    async def reviewer(self, key: str) -> Principal:
        return await self._holder(Kind.BROWSER, key)

    async def sign_out(self, key: str) -> None:
        await self._store.write(sign_ins.remove, fields.digest(key))

    async def _stored_reviewer(self, name: str) -> Principal:
        for token in await list_tokens(self._store):
            if token.role is Role.REVIEWER and token.revoked_at is None and name in ("", token.name):
                return Principal(token.name, token.role, token.digest)
        problem = f"no live reviewer token is named {quoted(name)}" if name else "no reviewer is known"
        remedy = "set INTERLOCK_REVIEWER_TOKEN, or run `interlock token new NAME --role reviewer`"
        raise InterlockError(Reason.NOT_FOUND, f"{problem}; {remedy}")

    async def _issue(self, kind: Kind, reviewer: Principal) -> str:
        secret = secrets.token_hex(20)
        sign_in = SignIn(
            fields.digest(secret), kind, reviewer.name, reviewer.digest, clock() + _LIFETIMES[kind]
        )
        await self._store.write(sign_ins.add, sign_in)
        return secret

    async def _holder(self, kind: Kind, secret: str) -> Principal:
        found = await self._store.read(sign_ins.get, fields.digest(secret)) if secret.isascii() else None
        if not found or found.kind is not kind or found.expires_at <= clock():
            raise _refused(kind)
        reviewer = Principal(found.reviewer, Role.REVIEWER, found.token_digest)
        if not self._is_live(reviewer):
            await self._credentials.refresh()  # another process may have made the token an instant ago
            if not self._is_live(reviewer):
                raise _refused(kind)
        return reviewer

    def _is_live(self, reviewer: Principal) -> bool:
        try:
            self._credentials.confirm(reviewer)
        except InterlockError:
            return False
        return True


def _refused(kind: Kind) -> InterlockError:
    return InterlockError(Reason.BAD_CREDENTIAL, _REFUSALS[kind])
