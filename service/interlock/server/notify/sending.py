"""Sending one message for each prompt to one destination, however many replicas run."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from interlock.app.service import Interlock
from interlock.model import fields
from interlock.model.errors import InterlockError
from interlock.model.prompts import Prompt
from interlock.server.notify.pending import for_each_pending
from interlock.store import notices

Send = Callable[[Prompt], Awaitable[float | None]]
"""Makes one try. It returns the least wait before another, or None if there should be none."""

TIMEOUT_SECONDS = 10
"""How long one try may take."""
_LEASE_SECONDS = TIMEOUT_SECONDS + 5
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 300
_SENDS_AT_ONCE = 4


class RetryingSender:
    """Tries until the receiver takes the message or the prompt ends. Only a crash can send one twice."""

    def __init__(self, service: Interlock, destination: str, send: Send) -> None:
        self._service = service
        self._destination = destination
        self._send = send
        self._slots = asyncio.Semaphore(_SENDS_AT_ONCE)

    async def run(self) -> None:
        await for_each_pending(self._service, self._deliver)

    async def _deliver(self, prompt: Prompt) -> None:
        pause, next_try = _FIRST_PAUSE_SECONDS, 0.0
        while next_try < prompt.deadline:
            await asyncio.sleep(next_try - time.time())
            try:
                async with self._slots:
                    next_try = await self._try(prompt, pause)
            except InterlockError:
                next_try = time.time() + pause
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def _try(self, prompt: Prompt, pause: float) -> float:
        """Send the message unless another replica is at it, and return when to look again."""
        store, key = self._service.store, fields.digest(self._destination, prompt.id)
        if held_until := await store.write(notices.claim, key, _LEASE_SECONDS):
            return held_until
        least_wait = await self._send(prompt)
        if least_wait is None:
            next_try = prompt.deadline
        else:
            next_try = time.time() + min(max(pause, least_wait), _LONGEST_PAUSE_SECONDS)
        await store.write(notices.hold, key, next_try)
        return next_try
