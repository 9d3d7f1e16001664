"""Carries out calls on a blocking channel."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from interlock_client._batches import BATCH_TIMEOUT_SECONDS, Batcher
from interlock_client._errors import InterlockError, broken_stream, from_rpc, no_result
from interlock_client._retry import Contact, Retry
from interlock_client._rpcs import Classification, Progress, Result, Rpc, Wait
from interlock_client._settings import Settings, channel_options, credentials, metadata


class Transport:
    """One connection to one service, safe to share between threads."""

    def __init__(self, settings: Settings, token: str, stub: Callable[[grpc.Channel], object]) -> None:
        self._contact = Contact(settings)
        self._metadata = metadata(token)
        self._heartbeat_timeout = settings.heartbeat_timeout
        options = channel_options(settings.address)
        if tls := credentials(settings):
            self._channel = grpc.secure_channel(settings.address, tls, options)
        else:
            self._channel = grpc.insecure_channel(settings.address, options)
        self._stub = stub(self._channel)
        self._batcher = Batcher(self._unary, self._send_batch)

    def close(self) -> None:
        """Close the connection. Calls in progress fail, and their prompts stay pending."""
        self._contact.closed = True
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, rpc: Rpc[Result]) -> Result:
        return rpc.read(self._reply(rpc))

    def _reply(self, rpc: Rpc[Any]) -> Any:
        if isinstance(rpc, Classification):
            return self._batcher.classify(rpc)
        if isinstance(rpc, Wait):
            return self._wait(rpc)
        return self._unary(rpc)

    def _send_batch(self, batch: Message) -> Any:
        reply = self._send(Rpc(batch), timeout=min(self._heartbeat_timeout, BATCH_TIMEOUT_SECONDS))
        self._contact.reached = True
        return reply

    def _unary(self, rpc: Rpc[Any]) -> Any:
        retry = Retry(self._contact)
        while True:
            try:
                reply = self._send(rpc, timeout=self._heartbeat_timeout)
            except grpc.RpcError as error:
                time.sleep(retry.pause_after(from_rpc(error)))
                continue
            if reply is not None:
                retry.note_reply()
                return reply
            time.sleep(retry.pause_after(no_result()))

    def _wait(self, wait: Wait[Any]) -> Any:
        progress = Progress(wait)
        with closing(self._replies(wait, wait.timeout)) as replies:
            return next(reply for reply in replies if progress.is_final(reply))

    def _replies(
        self, rpc: Rpc[Any], timeout: float | None, on_cut: Callable[[], None] = lambda: None
    ) -> Generator[Any, None, None]:
        """Yield a stream's messages without end, attaching again whenever it is cut."""
        retry = Retry(self._contact, timeout)
        while True:
            stream = self._send(rpc)
            try:
                while True:
                    reply = self._next(stream)
                    retry.note_reply()
                    yield reply
            except InterlockError as error:
                on_cut()
                time.sleep(retry.pause_after(error))
            finally:
                stream.cancel()

    def _send(self, rpc: Rpc[Any], timeout: float | None = None) -> Any:
        self._contact.check_open()
        return getattr(self._stub, rpc.name)(rpc.request, metadata=self._metadata, timeout=timeout)

    def _next(self, stream: Any) -> Any:
        watchdog = threading.Timer(self._heartbeat_timeout, stream.cancel)
        watchdog.daemon = True
        watchdog.start()
        try:
            return next(stream)
        except StopIteration:
            raise no_result() from None
        except grpc.RpcError as error:
            raise (
                broken_stream("the server went silent") if stream.cancelled() else from_rpc(error)
            ) from error
        finally:
            watchdog.cancel()
