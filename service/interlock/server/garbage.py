"""Garbage collection by the clock. A full one stops the process for about 40 microseconds an open wait."""

import asyncio
import gc
import time

from interlock.app.service import Interlock

_LEAST_FULL_GAP_SECONDS = 60
_SHARE_OF_TIME = 0.005
"""The most of its time that the process spends on full collections."""
_MANY_WAITS = 1_000
_YOUNG_GAP_SECONDS = 0.1
_NEVER = 1 << 30
"""A threshold that is never reached."""


async def collect(service: Interlock) -> None:
    """Until cancelled. Python would collect in full every second while thousands of waits re-attach."""
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
    due = time.monotonic() + _LEAST_FULL_GAP_SECONDS
    while True:
        await asyncio.sleep(_YOUNG_GAP_SECONDS)
        if (now := time.monotonic()) > due:
            gc.collect()
            due = now + max(_LEAST_FULL_GAP_SECONDS, (time.monotonic() - now) / _SHARE_OF_TIME)
        elif service.open_waits > _MANY_WAITS:
            # A heartbeat frees as many objects as it makes, so young ones pile up without Python's noticing.
            gc.collect(1)
