"""The server's policy: read at start, and again whenever one of its files changes."""

import asyncio
import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from interlock.app.service import Interlock
from interlock.policy.loader import PolicyError
from interlock.policy.policy import Policy
from interlock.policy.reloading import emptied_file, leaves_something_out
from interlock.server.policy_file import read_policy
from interlock.server.settings import StartupError

_CHECK_SECONDS = 0.25
"""How often the files are looked at. A change is read once they have stayed the same for this long."""
_CAUTIOUS_REST_SECONDS = 3
"""How long they must stay the same if the change leaves something out, as a half-saved file would."""

_Stamp = tuple[int, ...] | None

log = logging.getLogger(__name__)


class PolicySource:
    def __init__(self, file: Path | None, protected: Sequence[Path]) -> None:
        self.reload_asked = asyncio.Event()
        self._file = file
        self._protected = protected
        self._read_at: dict[str, _Stamp] = {}
        """Each file that the last reading used or tried to, as it was just before."""

    def load(self) -> Policy:
        try:
            return self._read()
        except PolicyError as error:
            raise StartupError(str(error)) from None

    async def follow(self, service: Interlock) -> None:
        """Until cancelled, reload on request and on change. A bad edit keeps the last good policy."""
        while self._file:
            await self._pause()
            is_asked = self.reload_asked.is_set()
            if not (is_asked or await self._has_changed_and_rested()):
                continue
            self.reload_asked.clear()
            try:
                await self._reload(service, is_asked)
            except Exception as error:
                log.error("policy not reloaded; keeping the last good one", extra={"problems": str(error)})

    async def _reload(self, service: Interlock, is_asked: bool) -> None:
        old, new = service.policy, await asyncio.to_thread(self._read)
        if not is_asked:
            if path := emptied_file(old.source, new.source):
                raise PolicyError([f"{path}: it is empty; if that is meant, put a comment in it"])
            if leaves_something_out(old.source, new.source):
                has_rested = await self._rests_for(_CAUTIOUS_REST_SECONDS)
                if not has_rested or self._stamps() != self._read_at:
                    return
        await asyncio.to_thread(new.warm_up)
        await service.adopt_policy(new)
        log.info("policy reloaded", extra={"revision": new.revision})

    def _read(self) -> Policy:
        self._read_at = {}
        return read_policy(self._file, self._protected, before_reading=self._note)

    def _note(self, path: str) -> None:
        self._read_at[path] = _stamp(path)

    def _stamps(self) -> dict[str, _Stamp]:
        return {path: _stamp(path) for path in self._read_at}

    async def _has_changed_and_rested(self) -> bool:
        return self._stamps() != self._read_at and await self._rests_for(_CHECK_SECONDS)

    async def _rests_for(self, seconds: float) -> bool:
        """Whether the files stay the same for that long, with no request to reload."""
        stamps, until = self._stamps(), time.monotonic() + seconds
        while time.monotonic() < until:
            await self._pause()
            if self.reload_asked.is_set() or self._stamps() != stamps:
                return False
        return True

    async def _pause(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.reload_asked.wait(), _CHECK_SECONDS)


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
