"""The policy file: read at start, and again whenever it changes."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import structlog

from interlock.app.service import Interlock
from interlock.policy.loader import PolicyError, load_policy
from interlock.policy.policy import Policy
from interlock.server.settings import StartupError

_CHECK_EVERY = 0.25

log = structlog.get_logger()


class PolicySource:
    def __init__(self, file: Path | None, protected: Sequence[Path]) -> None:
        self.reload_asked = asyncio.Event()
        self._file = file
        paths = [*protected, file] if file else protected
        self._protected = sorted({str(form) for path in paths for form in (path.absolute(), path.resolve())})
        self._loaded = self._stamp()

    def load(self) -> Policy:
        try:
            text = self._file.read_text(encoding="utf-8-sig") if self._file else ""
            return load_policy(text, protected=self._protected)
        except PolicyError as error:
            raise StartupError("\n".join(f"{self._file}: {problem}" for problem in error.problems)) from None
        except UnicodeDecodeError:
            raise StartupError(f"{self._file}: the file is not UTF-8; save it as UTF-8") from None
        except OSError as error:
            raise StartupError(f"{self._file}: {error.strerror}") from None

    async def follow(self, service: Interlock) -> None:
        """Until cancelled, reload on request and on change. A bad edit keeps the last good policy."""
        seen = self._loaded
        while self._file:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.reload_asked.wait(), _CHECK_EVERY)
            before, seen = seen, self._stamp()
            # A file that is still being written may be valid and yet lack rules, so it must rest first.
            if self.reload_asked.is_set() or before == seen != self._loaded:
                self.reload_asked.clear()
                self._loaded = seen
                try:
                    service.policy = await asyncio.to_thread(self.load)
                    log.info("policy reloaded", revision=service.policy.revision)
                except Exception as error:
                    log.error("policy not reloaded; keeping the last good one", problems=str(error))

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._file.stat() if self._file else None
        except OSError:
            return None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
