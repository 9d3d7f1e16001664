"""Processes for work on text that is long or slow to read. A thread would hold up every call by the GIL."""

import asyncio
import gc
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from interlock.app import child_process
from interlock.app.child_process import ChildProcess
from interlock.model.errors import InterlockError, Reason

P = ParamSpec("P")
R = TypeVar("R")

LONG_TEXT = 8_192
"""Characters. Work on more leaves the event loop."""
_MOST_PROCESSES = 4
_KEPT_FOR_THE_GUARD = 1
"""Classifications never take every process, so an agent that is about to act does not queue behind them."""
_NICENESS = 10


class ProcessPool:
    """Processes start when first needed, and more than one only if work overlaps.

    When a caller is cancelled, its work is dropped from the queue or its process is killed.
    """

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_MOST_PROCESSES)
        self._low_priority_places = asyncio.Semaphore(_MOST_PROCESSES - _KEPT_FOR_THE_GUARD)
        self._pipe_threads = ThreadPoolExecutor(_MOST_PROCESSES, "pool")
        self._idle: list[ChildProcess] = []
        self._busy: set[ChildProcess] = set()

    async def run(self, work: Callable[P, R], *args: P.args, **kw: P.kwargs) -> R:
        """Run `work`, which must be importable by its name, in another process."""
        async with self._places:
            result, refusal = await self._ask((work, args, kw))
        if refusal:
            raise InterlockError(*refusal)
        return result  # type: ignore[no-any-return]  # it has come through a pipe

    async def run_at_low_priority(self, work: Callable[P, R], *args: P.args, **kw: P.kwargs) -> R:
        async with self._low_priority_places:
            return await self.run(work, *args, **kw)

    def close(self) -> None:
        self._pipe_threads.shutdown(wait=False, cancel_futures=True)
        for child in (*self._idle, *self._busy):
            child.kill()

    async def _ask(self, job: object) -> Any:
        child = self._take()
        self._busy.add(child)
        try:
            reply = await asyncio.wrap_future(self._pipe_threads.submit(child.ask, job))
        except BaseException:
            child.kill()
            raise
        finally:
            self._busy.remove(child)
        self._idle.append(child)
        return reply

    def _take(self) -> ChildProcess:
        while self._idle:
            child = self._idle.pop()
            if child.process.poll() is None:
                return child
        return ChildProcess(__name__)


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    is_first = True
    for work, args, kw in child_process.requests():
        if is_first:
            gc.freeze()  # The first request has brought in the modules and the policy.
            is_first = False
        try:
            child_process.reply((work(*args, **kw), None))
        except InterlockError as error:
            child_process.reply((None, (error.reason, str(error))))
        except Exception as error:  # Its text might quote the call, secrets and all.
            message = f"reading the call failed with {type(error).__name__}"
            child_process.reply((None, (Reason.INTERNAL, message)))


if __name__ == "__main__":
    _serve()
