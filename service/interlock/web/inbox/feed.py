"""Live prompts, over a WebSocket: a browser allows only six plain streams to a host, across all its tabs.

The page sends its key, and nothing more. It is sent each pending prompt, a beat, then changes and beats.
"""

import asyncio
import time
from contextlib import aclosing, suppress

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from interlock.app.credentials import Principal, Role
from interlock.app.service import Interlock
from interlock.app.sign_ins import SignIns
from interlock.model.errors import Reason
from interlock.model.visible import visible
from interlock.present.watch_mode import watch_notice
from interlock.web.errors import as_refusal
from interlock.web.inbox.actions import card_for

_SIGNED_OUT = 4401
"""The close code that tells the page to forget its key."""
_KEY_TIMEOUT_SECONDS = 10
_PING_SECONDS = 20
_BEAT_SECONDS = 2
"""The page takes three missed beats to mean that the server is frozen."""
_MOST_MESSAGE_BYTES = 1024


class Feed:
    def __init__(self, service: Interlock, sign_ins: SignIns) -> None:
        self._service = service
        self._sign_ins = sign_ins

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            heartbeat=_PING_SECONDS, timeout=1, max_msg_size=_MOST_MESSAGE_BYTES, compress=False
        )
        await socket.prepare(request)
        with suppress(TimeoutError, TypeError):
            async with asyncio.timeout(_KEY_TIMEOUT_SECONDS):
                key = await socket.receive_str()
            await socket.close(code=await self._stream(socket, key))
        return socket

    async def _stream(self, socket: web.WebSocketResponse, key: str) -> int:
        """Run until either side stops, and return the code to close with."""
        backlog_sent = asyncio.Event()
        tasks = [
            asyncio.create_task(self._send_prompts(socket, key, backlog_sent)),
            asyncio.create_task(self._send_beats(socket, key, backlog_sent)),
            # Reading answers pings, and notices a closed tab, which must stop counting as a reviewer.
            asyncio.create_task(socket.receive()),
        ]
        try:
            finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*finished)
        except ConnectionError:
            pass
        except Exception as error:
            if as_refusal(error, "/api/feed").reason is Reason.BAD_CREDENTIAL:
                return _SIGNED_OUT
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return WSCloseCode.TRY_AGAIN_LATER

    async def _send_prompts(
        self, socket: web.WebSocketResponse, key: str, backlog_sent: asyncio.Event
    ) -> None:
        viewer = await self._sign_ins.holder(key)
        async with aclosing(self._service.prompts.watch(viewer, report_waiting=True)) as prompts:
            async for prompt in prompts:
                if prompt:
                    await _send(socket, {"prompt": card_for(self._service, viewer, prompt)})
                else:
                    backlog_sent.set()

    async def _send_beats(self, socket: web.WebSocketResponse, key: str, backlog_sent: asyncio.Event) -> None:
        await backlog_sent.wait()
        while True:
            # This also shows that the database answers, and that the key has not been signed out.
            viewer = await self._sign_ins.holder(key)
            await _send(socket, {"beat": self._beat(viewer)})
            await asyncio.sleep(_BEAT_SECONDS)

    def _beat(self, viewer: Principal) -> dict[str, object]:
        return {
            "now": time.time(),
            "viewer": visible(viewer.name),
            "mayAnswer": viewer.role is Role.REVIEWER,
            "watchNotice": watch_notice(self._service.policy),
        }


async def _send(socket: web.WebSocketResponse, message: object) -> None:
    await socket.send_frame(msgspec.json.encode(message), WSMsgType.TEXT)
