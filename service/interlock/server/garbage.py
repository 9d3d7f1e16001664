"""Full garbage collections by the clock. Each stops the process for about 40 microseconds an open wait."""

import asyncio
import gc
import time

_LEAST_GAP = 60
_SHARE_OF_TIME = 0.005
_NEVER = 1 << 30


async def collect_rarely() -> None:
    """Until cancelled. Left alone, Python would collect every second while thousands of waits re-attach."""
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
    took = 0.0
    while True:
        await asyncio.sleep(max(_LEAST_GAP, took / _SHARE_OF_TIME))
        began = time.perf_counter()
        gc.collect()
        took = time.perf_counter() - began
