"""Sign-on by OpenID Connect: the code flow, with PKCE, a state and a nonce.

All three are derived from one secret, which only the browser's tab keeps. So the server stores nothing
between the two steps, any replica can finish what another began, and no cookie is needed.
"""

import hmac
import logging
import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration
from authlib.integrations.base_client.async_app import AsyncOAuth2Mixin
from authlib.integrations.base_client.async_openid import AsyncOpenIDMixin
from authlib.integrations.httpx_client import AsyncOAuth2Client

from interlock.app.credentials import Principal, Role
from interlock.model.errors import InterlockError, Reason
from interlock.present.quoting import quoted

_TIMEOUT_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Admission:
    """Who may sign on. Each entry is a group or a verified e-mail address. Nobody else gets in."""

    reviewers: Collection[str]
    auditors: Collection[str]
    groups_claim: str

    def person(self, claims: Mapping[str, Any]) -> Principal:
        name, groups = _name(claims), _groups(claims.get(self.groups_claim))
        address = name.lower() if claims.get("email") and _is_true(claims.get("email_verified")) else None
        for role, admitted in ((Role.REVIEWER, self.reviewers), (Role.AUDITOR, self.auditors)):
            if any(entry in groups or entry.lower() == address for entry in admitted):
                return Principal(name, role, groups=groups)
        log.warning("sign-on refused", extra={"person": name, "groups": ", ".join(groups)})
        message = f"{quoted(name)} is in no group that may use this inbox; ask whoever runs it"
        raise InterlockError(Reason.WRONG_ROLE, message)


@dataclass(frozen=True, slots=True)
class Registration:
    """How the provider knows Interlock."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str
    redirect_uri: str


class _Client(AsyncOAuth2Mixin[httpx2.Response], AsyncOpenIDMixin, BaseApp[Any]):
    client_cls = AsyncOAuth2Client


class SignOn:
    def __init__(self, registration: Registration, admission: Admission) -> None:
        self._redirect_uri = registration.redirect_uri
        self._admission = admission
        self._client = _Client(
            FrameworkIntegration("interlock"),
            client_id=registration.client_id,
            client_secret=registration.client_secret or None,
            server_metadata_url=f"{registration.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": registration.scopes,
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
            },
        )

    async def begin(self) -> tuple[str, str]:
        """Where to send the browser, and the secret that it must bring back."""
        secret = secrets.token_hex()
        with _provider_errors():
            request = await self._client.create_authorization_url(
                self._redirect_uri,
                state=_derived(secret, "state"),
                nonce=_derived(secret, "nonce"),
                code_verifier=_derived(secret, "verifier"),
            )
        return request["url"], secret

    async def finish(self, code: str, state: str, secret: str) -> Principal:
        if not hmac.compare_digest(state.encode(), _derived(secret, "state").encode()):
            raise _failed("that reply is for another sign-on")
        with _provider_errors():
            token = await self._client.fetch_access_token(
                self._redirect_uri, code=code, code_verifier=_derived(secret, "verifier")
            )
            claims = await self._client.parse_id_token(token, nonce=_derived(secret, "nonce"))
            if claims is None:
                raise _failed("the provider sent no ID token")
            lacks_claims = "email" not in claims or self._admission.groups_claim not in claims
            if lacks_claims and "userinfo_endpoint" in self._client.server_metadata:
                # Given the ID token's claims, Authlib checks that these are about the same person.
                more = await self._client.userinfo(token={**token, "userinfo": claims})
                return self._admission.person({**more, **claims})
        return self._admission.person(claims)


def _derived(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()


def _name(claims: Mapping[str, Any]) -> str:
    """What the log calls a person. An address that is known to be unverified could be anyone's."""
    if claims.get("email") and not _is_true(claims.get("email_verified", True)):
        raise _failed("your provider has not verified your e-mail address")
    return str(claims.get("email") or claims.get("preferred_username") or claims["sub"])


def _is_true(claim: object) -> bool:
    """Some providers send a boolean as text."""
    return claim is True or claim == "true"


def _groups(claim: object) -> tuple[str, ...]:
    values = claim if isinstance(claim, list) else [claim]
    return tuple(value for value in values if isinstance(value, str))


@contextmanager
def _provider_errors() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, httpx2.HTTPError, ValueError) as error:
        log.warning("sign-on failed", extra={"cause": f"{type(error).__name__}: {error}"})
        raise _failed("the provider refused, or could not be reached; the server's log says which") from None


def _failed(cause: str) -> InterlockError:
    return InterlockError(Reason.BAD_CREDENTIAL, f"sign-on failed: {cause}")
