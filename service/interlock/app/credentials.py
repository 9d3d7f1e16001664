"""Who is calling. Identity comes from the credential alone."""

import asyncio
import hashlib
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from interlock.model import fields
from interlock.model.approvers import Reviewer
from interlock.model.errors import InterlockError, Reason
from interlock.model.tokens import Role, Token
from interlock.present.quoting import quoted
from interlock.store import token_views, tokens
from interlock.store.store import Store
from interlock.store.transaction import Transaction, clock

__all__ = ["Credentials", "Principal", "Role", "Token", "create_token", "list_tokens", "revoke_token"]

POLL_SECONDS = 0.1
"""How often a server looks for what other processes have changed, tokens included."""
SIGN_IN_KEY_PREFIX = "ilk_key_"
_TOKEN_NAME = re.compile(r"\w[\w.@-]{0,63}")
_LOOKUP_SECONDS = 1
"""How long an unknown token waits for the list of tokens to be read again."""
_TOKEN_MARK_LENGTH = 16


@dataclass(frozen=True, slots=True)
class Principal:
    name: str
    role: Role
    digest: str = ""
    """Of its token, if it showed one."""
    groups: tuple[str, ...] = ()
    owner: str = ""
    """The person whom its token belongs to."""
    expires_at: float | None = None
    """A person who has signed on has this, and no token."""

    def has_expired(self) -> bool:
        return self.expires_at is not None and clock() >= self.expires_at

    def check_role(self, needed: Role) -> None:
        """A reviewer may also do all that an auditor may."""
        if self.role is needed or (self.role is Role.REVIEWER and needed is Role.AUDITOR):
            return
        wanted = "the reviewer or the auditor" if needed is Role.AUDITOR else f"the {needed}"
        raise InterlockError(
            Reason.WRONG_ROLE, f"the token has the {self.role} role; this call needs {wanted} role"
        )

    def as_reviewer(self) -> Reviewer:
        return Reviewer(self.name, self.groups, self.owner, self.digest[:_TOKEN_MARK_LENGTH])


# No token can be given a name with parentheses or a colon.
ANONYMOUS = Principal("(anonymous)", Role.AGENT)
_CONFIGURED = "(environment)"


class Credentials:
    """An in-memory view of the live tokens, so that checking one reads no database."""

    def __init__(self, store: Store, configured: Mapping[Role, str]) -> None:
        self._store = store
        self._configured = {
            _digest(token): Principal(_CONFIGURED, role, _digest(token))
            for role, token in configured.items()
            if token
        }
        self._live: dict[str, Principal] = {}
        self._refreshing = asyncio.Lock()
        self._refreshes = 0
        self.agents_need_token = True
        self.key_holder: Callable[[str], Awaitable[Principal]] | None = None
        """Identifies a reviewer by the key of a sign-in, which then serves in place of a token."""

    async def refresh(self) -> None:
        """Read the tokens again. Callers that arrive together share one read."""
        arrived = self._refreshes
        async with self._refreshing:
            # The read that was under way on arrival may have begun too early. Any later one will do.
            if self._refreshes > arrived + 1:
                return
            stored = await self._store.read(token_views.every)
            live = {token.digest: principal_of(token) for token in stored if token.revoked_at is None}
            self._live = live | self._configured
            # Revoked tokens count, or revoking the last one would open the service to all.
            roles = {token.role for token in stored} | {each.role for each in self._configured.values()}
            self.agents_need_token = Role.AGENT in roles
            self._refreshes += 1

    async def verify(self, role: Role, authorization: str | None, certificate: str = "") -> Principal:
        """Identify a caller by its `Authorization` header, or else by its client certificate's name."""
        if not authorization:
            if role is not Role.AGENT or self.agents_need_token:
                raise _refused(f"this call needs a token of the {_usual(role)} role", role)
            return Principal(f"certificate:{certificate}", role) if certificate else ANONYMOUS
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise _refused("the authorization header must read `Bearer TOKEN`", role)
        return await self.verify_token(role, token)

    async def verify_token(self, role: Role, token: str) -> Principal:
        if self.key_holder and token.startswith(SIGN_IN_KEY_PREFIX):
            principal: Principal | None = await self.key_holder(token)
        else:
            principal = await self.holder_of(_digest(token))
        if principal is None:
            raise _refused("the token is unknown or revoked, or has expired", role)
        principal.check_role(role)
        return principal

    async def holder_of(self, digest: str) -> Principal | None:
        """Who holds the live token with this digest, if there is one."""
        if digest not in self._live:
            # It may have been made an instant ago.
            with suppress(InterlockError, TimeoutError):
                await asyncio.wait_for(self.refresh(), _LOOKUP_SECONDS)
        principal = self._live.get(digest)
        return None if principal is None or principal.has_expired() else principal

    def confirm(self, principal: Principal) -> None:
        """Check that a caller who was verified earlier would still be."""
        if principal.digest:
            live = self._live.get(principal.digest)
            is_accepted = live is not None and not live.has_expired()
        else:
            is_accepted = principal.role is not Role.AGENT or not self.agents_need_token
        if not is_accepted or principal.has_expired():
            raise _no_longer_accepted(principal)

    def confirm_reviewer(self, tx: Transaction, principal: Principal) -> None:
        """Check, under the write lock, that a caller may decide. Their token may just have been revoked."""
        principal.check_role(Role.REVIEWER)
        if principal.has_expired():
            raise _no_longer_accepted(principal)
        if principal.digest and principal.digest not in self._configured:
            token = token_views.get(tx.connection, principal.digest)
            if token is None or not token.is_live(tx.now):
                raise _no_longer_accepted(principal)

    def has_expired_tokens(self) -> bool:
        """Whether any token has expired that is not yet stored as ended."""
        return any(principal.has_expired() for principal in self._live.values())

    async def first_reviewer_token(self) -> str | None:
        """Make a reviewer token if there is none. This is the only time that it can be read."""
        if any(principal.role is Role.REVIEWER for principal in self._live.values()):
            return None
        token = await self._store.write(_create_first_reviewer)
        await self.refresh()
        return token


def principal_of(token: Token) -> Principal:
    return Principal(token.name, token.role, token.digest, token.groups, token.owner, token.expires_at)


async def create_token(
    store: Store,
    name: str,
    role: Role,
    groups: Sequence[str] = (),
    owner: str = "",
    lifetime: float | None = None,
) -> str:
    """A revoked or expired token's name may be used again, and the new token takes over its sessions."""
    if not _TOKEN_NAME.fullmatch(name):
        raise fields.invalid(f"{quoted(name)} cannot name a token; use up to 64 letters, digits and ._@-")
    group_names = tuple(dict.fromkeys(fields.required("group", g, fields.MAX_NAME).strip() for g in groups))
    owner = fields.optional("owner", owner, fields.MAX_NAME).strip()
    return await store.write(_create, Token("", name, role, 0, groups=group_names, owner=owner), lifetime)


async def list_tokens(store: Store) -> list[Token]:
    return await store.read(token_views.every)


async def revoke_token(store: Store, name: str) -> None:
    if not await store.write(tokens.revoke, fields.required("name", name)):
        message = f"no live token is named {quoted(name)}; see `interlock token list`"
        raise InterlockError(Reason.NOT_FOUND, message)


def _create(tx: Transaction, draft: Token, lifetime: float | None = None) -> str:
    if any(token.name == draft.name for token in _live_tokens(tx)):
        message = f"a token is named `{draft.name}`; revoke it or choose another name"
        raise InterlockError(Reason.ID_REUSED, message)
    tokens.end_expired(tx)
    secret = f"ilk_{draft.role}_{secrets.token_hex(24)}"
    expires_at = None if lifetime is None else tx.now + lifetime
    tokens.add(
        tx, msgspec.structs.replace(draft, digest=_digest(secret), created_at=tx.now, expires_at=expires_at)
    )
    return secret


def _create_first_reviewer(tx: Transaction) -> str | None:
    if any(token.role is Role.REVIEWER or token.name == "reviewer" for token in _live_tokens(tx)):
        return None
    return _create(tx, Token("", "reviewer", Role.REVIEWER, 0))


def _live_tokens(tx: Transaction) -> list[Token]:
    return [token for token in token_views.every(tx.connection) if token.is_live(tx.now)]


def _digest(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="surrogatepass")).hexdigest()


def _usual(role: Role) -> Role:
    """The role to suggest. An auditor's token is set where a reviewer's would be."""
    return Role.REVIEWER if role is Role.AUDITOR else role


def _no_longer_accepted(principal: Principal) -> InterlockError:
    return _refused("this credential is no longer accepted", principal.role)


def _refused(problem: str, needed: Role) -> InterlockError:
    role = _usual(needed)
    remedy = f"set INTERLOCK_{role.name}_TOKEN, or make one with `interlock token new NAME --role {role}`"
    return InterlockError(Reason.BAD_CREDENTIAL, f"{problem}; {remedy}")
