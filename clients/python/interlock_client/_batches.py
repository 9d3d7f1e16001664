"""Sends classifications that overlap in time together, since one RPC costs more than many readings.

A classification goes alone, and at once, when no other is in progress. Otherwise it joins a queue, which is
emptied with `ClassifyBatch`. A batch is never retried, and its errors are dropped: whoever it leaves without
a result, because an item was slow or bad or the connection was cut, asks alone and gets their own error.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from interlock_client._rpcs import Classification
from interlock_client.v1.policy_pb2 import ClassifyBatchRequest, ClassifyBatchResponse

Waiter = TypeVar("Waiter")

BATCH_TIMEOUT_SECONDS = 5
_SENDERS = 2
"""With two, the server reads one batch while the client hands out the results of the other."""
_MAX_ITEMS = 512
_MAX_ITEM_BYTES = 32 * 1024


class _Queue(Generic[Waiter]):
    """What the two batchers have in common. It does no I/O and takes no lock."""

    def __init__(self) -> None:
        self.callers = 0
        self.senders = 0
        self.waiting: list[tuple[Classification[Any], Waiter]] = []

    def has_company(self, rpc: Classification[Any]) -> bool:
        return self.callers > 1 and rpc.request.ByteSize() <= _MAX_ITEM_BYTES

    def join(self, rpc: Classification[Any], waiter: Waiter) -> bool:
        """Returns whether the caller must start a sender."""
        self.waiting.append((rpc, waiter))
        if self.senders == _SENDERS:
            return False
        self.senders += 1
        return True

    def take(self) -> list[tuple[Classification[Any], Waiter]]:
        """One sender's share. A sender that gets nothing has ended."""
        share = min(self.callers // _SENDERS + 1, _MAX_ITEMS)
        batch = self.waiting[:share]
        del self.waiting[:share]
        if not batch:
            self.senders -= 1
        return batch


def _request(batch: list[tuple[Classification[Any], Waiter]]) -> ClassifyBatchRequest:
    request = ClassifyBatchRequest(defer_slow=True)
    for rpc, _ in batch:
        getattr(request.items.add(), rpc.kind).CopyFrom(rpc.request)
    return request


def _results(
    batch: list[tuple[Classification[Any], Waiter]], reply: ClassifyBatchResponse | None
) -> list[Any]:
    """Each caller's result, or None if they must ask alone."""
    if reply is None or len(reply.results) != len(batch):
        return [None] * len(batch)
    return [
        getattr(result, rpc.kind) if result.HasField(rpc.kind) else None
        for (rpc, _), result in zip(batch, reply.results, strict=True)
    ]


class _Handover:
    """Passes one result to a waiting thread. It is several times cheaper than a `Future`."""

    __slots__ = ("_result", "_unfinished")

    def __init__(self) -> None:
        self._unfinished = threading.Lock()
        self._unfinished.acquire()

    def give(self, result: Any) -> None:
        self._result = result
        self._unfinished.release()

    def wait(self) -> Any:
        self._unfinished.acquire()
        return self._result


class Batcher:
    def __init__(
        self,
        send_alone: Callable[[Classification[Any]], Any],
        send_batch: Callable[[ClassifyBatchRequest], ClassifyBatchResponse],
    ) -> None:
        self._send_alone = send_alone
        self._send_batch = send_batch
        self._queue = _Queue[_Handover]()
        self._lock = threading.Lock()

    def classify(self, rpc: Classification[Any]) -> Any:
        with self._lock:
            self._queue.callers += 1
        try:
            result = self._together(rpc) if self._queue.has_company(rpc) else None
            return self._send_alone(rpc) if result is None else result
        finally:
            with self._lock:
                self._queue.callers -= 1

    def _together(self, rpc: Classification[Any]) -> Any:
        handover = _Handover()
        with self._lock:
            needs_sender = self._queue.join(rpc, handover)
        if needs_sender:
            try:
                threading.Thread(target=self._empty_queue, name="interlock-batches", daemon=True).start()
            except RuntimeError:  # No thread can be started, as when Python is exiting.
                self._empty_queue()
        return handover.wait()

    def _empty_queue(self) -> None:
        while True:
            with self._lock:
                batch = self._queue.take()
            if not batch:
                return
            reply = None
            with suppress(Exception):
                reply = self._send_batch(_request(batch))
            for (_, handover), result in zip(batch, _results(batch, reply), strict=True):
                handover.give(result)


class AsyncBatcher:
    def __init__(
        self,
        send_alone: Callable[[Classification[Any]], Awaitable[Any]],
        send_batch: Callable[[ClassifyBatchRequest], Awaitable[ClassifyBatchResponse]],
    ) -> None:
        self._send_alone = send_alone
        self._send_batch = send_batch
        self._queue = _Queue[asyncio.Future[Any]]()
        self._tasks: set[asyncio.Task[None]] = set()

    async def classify(self, rpc: Classification[Any]) -> Any:
        self._queue.callers += 1
        try:
            result = await self._together(rpc) if self._queue.has_company(rpc) else None
            return await self._send_alone(rpc) if result is None else result
        finally:
            self._queue.callers -= 1

    def _together(self, rpc: Classification[Any]) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        if self._queue.join(rpc, future):
            task = asyncio.create_task(self._empty_queue())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return future

    async def _empty_queue(self) -> None:
        while batch := self._queue.take():
            reply = None
            # Closing the channel cancels the RPC. The queue must still be emptied, or its callers would hang.
            with suppress(Exception, asyncio.CancelledError):
                reply = await self._send_batch(_request(batch))
            for (_, future), result in zip(batch, _results(batch, reply), strict=True):
                if not future.done():
                    future.set_result(result)
            await asyncio.sleep(0)  # The callers wake, and those with more to ask join the next batch.
