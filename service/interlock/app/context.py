"""What the use cases share."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from interlock.app.board import Board
from interlock.app.credentials import Credentials
from interlock.policy.policy import Policy
from interlock.store.store import Store

R = TypeVar("R")

REPLAY_SECONDS = 60
"""How long a tool call that was allowed may be repeated, in case its reply was lost."""
LONG_TEXT = 4_096
"""Work on more characters than this leaves the event loop."""


@dataclass(slots=True)
class Context:
    policy: Policy
    """Replaced whole on a reload."""
    store: Store
    board: Board
    credentials: Credentials
    long_work: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(4, "long-text"))

    async def compute(self, characters: int, work: Callable[[], R]) -> R:
        """Run `work`, off the event loop if it has much text to read."""
        if characters <= LONG_TEXT:
            return work()
        return await asyncio.get_running_loop().run_in_executor(self.long_work, work)
