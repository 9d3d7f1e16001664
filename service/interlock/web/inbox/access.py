"""The calls that sign a browser in and out."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from interlock.app.credentials import Principal
from interlock.app.sign_ins import SignIns
from interlock.model.errors import InterlockError, Reason
from interlock.web.inbox.messages import body_of, key_of, reply

if TYPE_CHECKING:
    from interlock.web.inbox.sign_on import SignOn

SignedInCall = Callable[[Principal, web.Request], Awaitable[object]]


class _Proof(msgspec.Struct):
    """A token, a link's code, or a provider's code with its state and the secret that began the sign-on."""

    token: str = ""
    code: str = ""
    state: str = ""
    secret: str = ""


class Access:
    def __init__(self, sign_ins: SignIns, sign_on: "SignOn | None") -> None:
        self._sign_ins = sign_ins
        self._sign_on = sign_on

    def signed_in(self, call: SignedInCall) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            viewer = await self._sign_ins.holder(key_of(request))
            return reply(await call(viewer, request))

        return handle

    async def ways_in(self, _: web.Request) -> web.Response:
        return reply({"signOn": self._sign_on is not None})

    async def begin_sign_on(self, _: web.Request) -> web.Response:
        url, secret = await self._provider().begin()
        return reply({"url": url, "secret": secret})

    async def sign_in(self, request: web.Request) -> web.Response:
        proof = await body_of(request, _Proof)
        if proof.secret:
            person = await self._provider().finish(proof.code, proof.state, proof.secret)
            key = await self._sign_ins.with_sign_on(person)
        elif proof.code:
            key = await self._sign_ins.with_link(proof.code)
        else:
            key = await self._sign_ins.with_token(proof.token)
        # The browser is about to forget its earlier key, and could then never sign that out.
        await self._sign_ins.sign_out(key_of(request))
        return reply({"key": key})

    async def sign_out(self, _: Principal, request: web.Request) -> None:
        await self._sign_ins.sign_out(key_of(request))

    def _provider(self) -> "SignOn":
        if self._sign_on is None:
            raise InterlockError(Reason.NOT_FOUND, "this server has no sign-on; start it with --oidc-issuer")
        return self._sign_on
