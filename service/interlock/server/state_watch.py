"""Noticing that the server's state has been deleted under it."""

import asyncio
import logging
from pathlib import Path

from interlock.store.engines import Database

_CHECK_SECONDS = 0.5

log = logging.getLogger(__name__)


async def stop_when_state_vanishes(state_dir: Path, database: Database, stopping: asyncio.Event) -> None:
    """Such a server can keep nothing, and `interlock stop` cannot find it. A new one can take its place."""
    had_folder = await asyncio.to_thread(state_dir.is_dir)

    def has_vanished() -> bool:
        return database.has_vanished() or (had_folder and not state_dir.is_dir())

    while not has_vanished():  # noqa: ASYNC110 - the disk gives no event to wait for
        await asyncio.sleep(_CHECK_SECONDS)
    log.error(
        "the state folder or the database has been deleted; stopping", extra={"state_dir": str(state_dir)}
    )
    stopping.set()
