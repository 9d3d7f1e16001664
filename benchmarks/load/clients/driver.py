"""Classify through the Python client: driver.py CORPUS SECONDS CALLERS ADDRESS"""

import asyncio
import itertools
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from interlock_client import AsyncClient, Settings


async def measure(commands: Iterator[str], seconds: float, callers: int, address: str) -> dict[str, object]:
    latencies: list[float] = []

    async def caller(end: float) -> None:
        while (start := time.perf_counter()) < end:
            await client.classify(next(commands), cwd="/home/dev/project")
            latencies.append(time.perf_counter() - start)

    async with AsyncClient(Settings(address=address)) as client:
        for duration in (seconds / 4, seconds):  # the first is the warm-up
            latencies.clear()
            began = time.perf_counter()
            await asyncio.gather(*(caller(began + duration) for _ in range(callers)))
        return {"seconds": time.perf_counter() - began, "latencies": latencies}


if __name__ == "__main__":
    _, corpus, seconds, callers, address = sys.argv
    commands = itertools.cycle(json.loads(Path(corpus).read_bytes()))
    json.dump(asyncio.run(measure(commands, float(seconds), int(callers), address)), sys.stdout)
