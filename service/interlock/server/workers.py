"""Starting the extra processes of `--workers`, and keeping them alive and on this process's policy."""

import asyncio
import logging
import subprocess
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any

from prometheus_client import Metric

from interlock.app.child_process import ChildEndedError, ChildProcess
from interlock.app.service import Interlock
from interlock.server.runtime import GRACE_SECONDS
from interlock.server.settings import Address, Settings, StartupError

_CHECK_SECONDS = 0.1
_RESTART_SECONDS = 1
_TIMEOUT_SECONDS = 30
"""A worker that has not answered by now is replaced."""

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, addresses: Sequence[Address], service: Interlock) -> None:
        self._start_with = (settings, [address for address in addresses if not address.path])
        self._service = service
        self._thread = ThreadPoolExecutor(1, "worker")
        self._child: ChildProcess | None = None
        self._is_up = False
        self._is_wanted = True

    async def start(self) -> None:
        self._child = ChildProcess("interlock.server.worker")
        self._policy = self._service.policy
        try:
            problem = await self._ask((*self._start_with, self._policy))
        except ChildEndedError as error:
            problem = str(error)
        if problem:
            self._child.kill()
            raise StartupError(f"a worker cannot start: {problem}")
        self._is_up = True
        log.info("worker started", extra={"pid": self._child.process.pid})

    async def report(self) -> list[Metric]:
        """Hand it the current policy, and fetch its metrics. While it is down there are none."""
        if self._is_up:
            self._policy = self._service.policy
            with suppress(ChildEndedError):
                return list(await self._ask(self._policy))
        return []

    async def supervise(self) -> None:
        while self._child:
            process = self._child.process
            while process.poll() is None:
                if self._policy is not self._service.policy:
                    await self.report()
                await asyncio.sleep(_CHECK_SECONDS)
            self._is_up = False
            if not self._is_wanted:
                return
            log.error(
                "worker died; starting another", extra={"pid": process.pid, "status": process.returncode}
            )
            await asyncio.sleep(_RESTART_SECONDS)
            try:
                await self.start()
            except (StartupError, OSError) as error:
                log.error("worker not started", extra={"cause": str(error)})

    def dismiss(self) -> None:
        self._is_wanted = False
        if self._child:
            self._child.close_input()

    def wait(self) -> None:
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.process.wait(2 * GRACE_SECONDS)
            self._child.kill()

    async def _ask(self, request: object) -> Any:
        child, loop = self._child, asyncio.get_running_loop()
        assert child
        try:
            return await asyncio.wait_for(
                loop.run_in_executor(self._thread, child.ask, request), _TIMEOUT_SECONDS
            )
        except TimeoutError:
            child.kill()
            raise ChildEndedError("it did not answer") from None


@asynccontextmanager
async def running(workers: Sequence[Worker]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(worker.start()) for worker in workers]
    try:
        await asyncio.gather(*tasks)
        tasks = [asyncio.create_task(worker.supervise()) for worker in workers]
        yield
    finally:
        for task in tasks:
            task.cancel()
        for worker in workers:
            worker.dismiss()
        await asyncio.gather(*(asyncio.to_thread(worker.wait) for worker in workers))
