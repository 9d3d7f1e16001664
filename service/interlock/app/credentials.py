"""Who is calling. Identity comes from the credential alone."""

import asyncio
import hashlib
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from interlock.model import fields
from interlock.model.errors import InterlockError, Reason
from interlock.present.quoting import quoted
from interlock.store import tokens
from interlock.store.store import Store
from interlock.store.tokens import Role, Token
from interlock.store.transaction import Transaction

__all__ = ["Credentials", "Principal", "Role", "Token", "create_token", "list_tokens", "revoke_token"]

POLL_SECONDS = 0.1
"""How often a server looks for what other processes have changed, tokens included."""
_TOKEN_NAME = re.compile(r"\w[\w.@-]{0,63}")
_LOOKUP_PATIENCE = 1


@dataclass(frozen=True, slots=True)
class Principal:
    name: str
    role: Role
    digest: str = ""
    """Of its token, if it showed one."""


# No token can be given a name with parentheses or a colon.
ANONYMOUS = Principal("(anonymous)", Role.AGENT)
_CONFIGURED = "(environment)"


class Credentials:
    """An in-memory view of the live tokens, so that checking one reads no database."""

    def __init__(self, store: Store, configured: Mapping[Role, str]) -> None:
        self._store = store
        self._configured = [Principal(_CONFIGURED, role, _digest(t)) for role, t in configured.items() if t]
        self._live: dict[str, Principal] = {}
        self._refreshing = asyncio.Lock()
        self._refreshes = 0
        self.agents_need_token = True

    async def refresh(self) -> None:
        """Read the tokens again. Callers that arrive together share one read."""
        arrived = self._refreshes
        async with self._refreshing:
            if self._refreshes > arrived + 1:
                return
            stored = await self._store.read(tokens.every)
            live = [Principal(t.name, t.role, t.digest) for t in stored if t.revoked_at is None]
            self._live = {principal.digest: principal for principal in live + self._configured}
            # Revoked tokens count, or revoking the last one would open the service to all.
            roles = {token.role for token in stored} | {principal.role for principal in self._configured}
            self.agents_need_token = Role.AGENT in roles
            self._refreshes += 1

    async def verify(self, role: Role, authorization: str | None, certificate: str = "") -> Principal:
        """Identify a caller by its `Authorization` header, or else by its client certificate's name."""
        if not authorization:
            if role is Role.REVIEWER or self.agents_need_token:
                raise _refused(f"this call needs a token of the {role} role", role)
            return Principal(f"certificate:{certificate}", role) if certificate else ANONYMOUS
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise _refused("the authorization header must read `Bearer TOKEN`", role)
        return await self.verify_token(role, token)

    async def verify_token(self, role: Role, token: str) -> Principal:
        digest = _digest(token)
        if digest not in self._live:
            # It may have been made an instant ago.
            with suppress(InterlockError, TimeoutError):
                await asyncio.wait_for(self.refresh(), _LOOKUP_PATIENCE)
        principal = self._live.get(digest)
        if principal is None:
            raise _refused("the token is unknown or revoked", role)
        if principal.role is not role:
            message = f"the token has the {principal.role} role; this call needs the {role} role"
            raise InterlockError(Reason.WRONG_ROLE, message)
        return principal

    def confirm(self, principal: Principal) -> None:
        """Check that a caller who was verified earlier would still be."""
        if principal.digest not in self._live if principal.digest else self.agents_need_token:
            raise _refused("this credential is no longer accepted", principal.role)

    async def first_reviewer_token(self) -> str | None:
        """Make a reviewer token if there is none. This is the only time that it can be read."""
        if any(principal.role is Role.REVIEWER for principal in self._live.values()):
            return None
        token = await self._store.write(_create_first_reviewer)
        await self.refresh()
        return token


async def create_token(store: Store, name: str, role: Role) -> str:
    """A revoked token's name may be used again, and the new token takes over its sessions."""
    if not _TOKEN_NAME.fullmatch(name):
        raise fields.invalid(f"{quoted(name)} cannot name a token; use up to 64 letters, digits and ._@-")
    return await store.write(_create, name, role)


async def list_tokens(store: Store) -> list[Token]:
    return await store.read(tokens.every)


async def revoke_token(store: Store, name: str) -> None:
    if not await store.write(tokens.revoke, fields.required("name", name)):
        message = f"no live token is named {quoted(name)}; see `interlock token list`"
        raise InterlockError(Reason.NOT_FOUND, message)


def _create(tx: Transaction, name: str, role: Role) -> str:
    if any(token.name == name for token in _live_tokens(tx)):
        raise InterlockError(Reason.ID_REUSED, f"a token is named `{name}`; revoke it or choose another name")
    token = f"ilk_{role}_{secrets.token_hex(24)}"
    tokens.add(tx, Token(_digest(token), name, role, tx.now))
    return token


def _create_first_reviewer(tx: Transaction) -> str | None:
    live = _live_tokens(tx)
    if any(token.role is Role.REVIEWER or token.name == "reviewer" for token in live):
        return None
    return _create(tx, "reviewer", Role.REVIEWER)


def _live_tokens(tx: Transaction) -> list[Token]:
    return [token for token in tokens.every(tx.connection) if token.revoked_at is None]


def _digest(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="surrogatepass")).hexdigest()


def _refused(problem: str, role: Role) -> InterlockError:
    remedy = f"set INTERLOCK_{role.name}_TOKEN, or make one with `interlock token new NAME --role {role}`"
    return InterlockError(Reason.BAD_CREDENTIAL, f"{problem}; {remedy}")
