"""Garbage collection by the clock. A full one stops the process for about 40 microseconds an open wait."""

import asyncio
import gc
import time

from interlock.app.service import Interlock

_LEAST_GAP = 60
_SHARE_OF_TIME = 0.005
_MANY_WAITS = 1_000
_YOUNG_GAP = 0.1
_NEVER = 1 << 30


async def collect(service: Interlock) -> None:
    """Until cancelled. Python would collect in full every second while thousands of waits re-attach."""
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
    due = time.monotonic() + _LEAST_GAP
    while True:
        await asyncio.sleep(_YOUNG_GAP)
        if (now := time.monotonic()) > due:
            gc.collect()
            due = now + max(_LEAST_GAP, (time.monotonic() - now) / _SHARE_OF_TIME)
        elif service.open_waits > _MANY_WAITS:
            # A heartbeat frees as many objects as it makes, so young ones pile up without Python's noticing.
            gc.collect(1)
