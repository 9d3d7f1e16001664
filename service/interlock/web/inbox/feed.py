"""Live prompts, over a WebSocket: a browser allows only six plain streams to a host, across all its tabs.

The page sends its key, and nothing more. It is sent each pending prompt, a beat, then changes and beats.
"""

import asyncio
import time
from contextlib import aclosing, suppress

import structlog
from aiohttp import WSCloseCode, web

from interlock.app.service import Interlock
from interlock.app.sign_ins import SignIns
from interlock.model.errors import InterlockError, Reason
from interlock.web.inbox import views

_SIGNED_OUT = 4401
_KEY_PATIENCE = 10
_PING_EVERY = 20

log = structlog.get_logger()


class Feed:
    def __init__(self, service: Interlock, sign_ins: SignIns) -> None:
        self._service = service
        self._sign_ins = sign_ins

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(heartbeat=_PING_EVERY, timeout=1, max_msg_size=1024, compress=False)
        await socket.prepare(request)
        with suppress(TimeoutError, TypeError):
            async with asyncio.timeout(_KEY_PATIENCE):
                key = await socket.receive_str()
            sending = asyncio.create_task(self._send(socket, key))
            # Reading answers pings, and notices a closed tab, which must stop counting as a reviewer.
            reading = asyncio.create_task(socket.receive())
            try:
                await asyncio.wait((sending, reading), return_when=asyncio.FIRST_COMPLETED)
            finally:
                reading.cancel()
                sending.cancel()
        return socket

    async def _send(self, socket: web.WebSocketResponse, key: str) -> None:
        code: int = WSCloseCode.TRY_AGAIN_LATER
        try:
            reviewer = await self._sign_ins.reviewer(key)
            async with aclosing(self._service.prompts.watch(reviewer)) as prompts:
                async for prompt in prompts:
                    if prompt:
                        await socket.send_json({"prompt": views.prompt(prompt)})
                    else:
                        await self._sign_ins.reviewer(key)  # it may have expired, or been signed out
                        await socket.send_json({"beat": {"now": time.time(), "reviewer": reviewer.name}})
        except InterlockError as error:
            code = _SIGNED_OUT if error.reason is Reason.BAD_CREDENTIAL else code
        except ConnectionError:
            return
        except Exception:
            log.exception("inbox feed failed")
        await socket.close(code=code)
