"""How a browser, or a terminal beside the server, comes to act for a reviewer or an auditor.

It is given a key. A key that stands for a token dies with that token.
"""

import secrets
from dataclasses import dataclass, replace
from typing import Self

from interlock.app.credentials import SIGN_IN_KEY_PREFIX, Credentials, Principal, Role, list_tokens
from interlock.model import fields
from interlock.model.errors import InterlockError, Reason
from interlock.present.quoting import quoted
from interlock.store import sign_ins
from interlock.store.sign_ins import Kind, SignIn
from interlock.store.store import Store
from interlock.store.transaction import clock

LINK_MINUTES = 10
_LINK_SECONDS = LINK_MINUTES * 60
_KEY_SECONDS = 30 * 86_400
_SIGN_ON_SECONDS = 12 * 3_600
"""The provider is not asked again meanwhile, so this is how long a person who has left a group keeps it."""
_PREFIXES = {Kind.LINK: "", Kind.BROWSER: SIGN_IN_KEY_PREFIX}
_REFUSALS = {
    Kind.LINK: "this link has been used or has expired; run `interlock inbox` for a new one",
    Kind.BROWSER: "this sign-in has ended; sign in again",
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

    @classmethod
    def beside_server(cls, store: Store, reviewer_token: str = "") -> Self:
        """For a command that has opened the database itself."""
        return cls(store, Credentials(store, {Role.REVIEWER: reviewer_token}))

    async def new_link(self, token: str = "", name: str = "") -> Link:
        """A link for the token called `name`, else for `token`, else for the oldest live reviewer token."""
        person: Principal | None
        if token and not name:
            person = await self._credentials.verify_token(Role.AUDITOR, token)
            # If the token is also a stored one, the log should carry that name.
            names = {stored.digest: stored.name for stored in await list_tokens(self._store)}
            person = replace(person, name=names.get(person.digest, person.name))
        else:
            person = await self._stored_person(name)
        if person is None:
            remedy = "set INTERLOCK_REVIEWER_TOKEN, or run `interlock token new NAME --role reviewer`"
            raise InterlockError(Reason.NOT_FOUND, f"no reviewer is known; {remedy}")
        return Link(await self._issue(Kind.LINK, person, _LINK_SECONDS), person.name)

    async def new_key(self, name: str = "") -> str:
        """A key for the token called `name`, else for the oldest live reviewer token if there is one."""
        person = await self._stored_person(name)
        return await self._issue(Kind.BROWSER, person, _KEY_SECONDS) if person else ""

    async def with_link(self, code: str) -> str:
        """Spend a link, and return the browser's key."""
        person = await self._holder(Kind.LINK, code)
        if not await self._store.write(sign_ins.remove, fields.digest(code)):
            raise _refused(Kind.LINK)
        return await self._issue(Kind.BROWSER, person, _KEY_SECONDS)

    async def with_token(self, token: str) -> str:
        """Return a key, so that the browser need not keep the token."""
        if token.strip().startswith(SIGN_IN_KEY_PREFIX):
            raise _refused(Kind.BROWSER)  # A key that made keys would outlast its own end.
        person = await self._credentials.verify_token(Role.AUDITOR, token)
        return await self._issue(Kind.BROWSER, person, _KEY_SECONDS)

    async def with_sign_on(self, person: Principal) -> str:
        """Return a key for a person whom the sign-on provider has vouched for."""
        fields.required("email", person.name, fields.MAX_NAME)
        return await self._issue(Kind.BROWSER, person, _SIGN_ON_SECONDS)

    async def holder(self, key: str) -> Principal:
        return await self._holder(Kind.BROWSER, key)

    async def sign_out(self, key: str) -> None:
        if key and key.isascii():
            await self._store.write(sign_ins.remove, fields.digest(key))

    async def _stored_person(self, name: str) -> Principal | None:
        for token in await list_tokens(self._store):
            is_wanted = token.name == name if name else token.role is Role.REVIEWER
            if is_wanted and token.role is not Role.AGENT and token.is_live(clock()):
                return Principal(token.name, token.role, token.digest)
        if name:
            message = f"no live reviewer token is named {quoted(name)}; see `interlock token list`"
            raise InterlockError(Reason.NOT_FOUND, message)
        return None

    async def _issue(self, kind: Kind, person: Principal, seconds: float) -> str:
        secret = _PREFIXES[kind] + secrets.token_hex(20)
        sign_in = SignIn(
            digest=fields.digest(secret),
            kind=kind,
            reviewer=person.name,
            token_digest=person.digest,
            expires_at=clock() + seconds,
            role=person.role,
            groups=person.groups,
        )
        await self._store.write(sign_ins.add, sign_in)
        return secret

    async def _holder(self, kind: Kind, secret: str) -> Principal:
        found = await self._store.read(sign_ins.get, fields.digest(secret)) if secret.isascii() else None
        if not found or found.kind is not kind or found.expires_at <= clock():
            raise _refused(kind)
        if not found.token_digest:
            return Principal(found.reviewer, found.role, groups=found.groups, expires_at=found.expires_at)
        of_token = await self._credentials.holder_of(found.token_digest)
        if of_token is None or of_token.role is Role.AGENT:
            raise _refused(kind)
        return replace(of_token, name=found.reviewer)


def _refused(kind: Kind) -> InterlockError:
    return InterlockError(Reason.BAD_CREDENTIAL, _REFUSALS[kind])
