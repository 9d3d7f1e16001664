"""Carries out calls on an asyncio channel."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from interlock_client._batches import BATCH_TIMEOUT_SECONDS, AsyncBatcher
from interlock_client._errors import InterlockError, broken_stream, from_rpc, no_result
from interlock_client._retry import Contact, Retry
from interlock_client._rpcs import Classification, Progress, Result, Rpc, Wait
from interlock_client._settings import Settings, channel_options, credentials, metadata


class AsyncTransport:
    """One connection to one service. Create it inside the event loop that will use it."""

    def __init__(self, settings: Settings, token: str, stub: Callable[[grpc.aio.Channel], object]) -> None:
        self._contact = Contact(settings)
        self._metadata = metadata(token)
        self._heartbeat_timeout = settings.heartbeat_timeout
        options = channel_options(settings.address)
        if tls := credentials(settings):
            self._channel = grpc.aio.secure_channel(settings.address, tls, options)
        else:
            self._channel = grpc.aio.insecure_channel(settings.address, options)
        self._stub: Any = stub(self._channel)
        self._batcher = AsyncBatcher(self._retrying, self._send_batch)

    async def close(self) -> None:
        """Close the connection. Calls in progress fail, and their prompts stay pending."""
        self._contact.closed = True
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _run(self, rpc: Rpc[Result]) -> Coroutine[Any, Any, Result]:
        return self._batcher.classify(rpc) if isinstance(rpc, Classification) else self._retrying(rpc)

    async def _send_batch(self, batch: Message) -> Any:
        self._contact.check_open()
        timeout = min(self._heartbeat_timeout, BATCH_TIMEOUT_SECONDS)
        reply = await self._stub.ClassifyBatch(batch, metadata=self._metadata, timeout=timeout)
        self._contact.reached = True
        return reply

    async def _retrying(self, rpc: Rpc[Result]) -> Result:
        progress = Progress(rpc) if isinstance(rpc, Wait) else None
        retry = Retry(self._contact, progress.timeout if progress else None)
        while True:
            self._contact.check_open()
            attempt = getattr(self._stub, rpc.name)(rpc.request, metadata=self._metadata)
            try:
                while True:
                    reply = await self._next(attempt.read() if progress else attempt)
                    retry.note_reply()
                    if not progress or progress.is_final(reply):
                        return rpc.read(reply)
            except InterlockError as error:
                pause = retry.pause_after(error)
            finally:
                attempt.cancel()
            await asyncio.sleep(pause)

    async def _next(self, coming: Awaitable[Any]) -> Any:
        try:
            async with asyncio.timeout(self._heartbeat_timeout):
                reply = await coming
        except TimeoutError:
            raise broken_stream("the server went silent") from None
        except grpc.RpcError as error:
            raise from_rpc(error) from error
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and not task.cancelling():  # Closing a channel cancels its calls, not their tasks.
                self._contact.check_open()
            raise
        if reply is grpc.aio.EOF or reply is None:
            raise no_result()
        return reply
