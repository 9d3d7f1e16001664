"""Processes for work on text that is long or slow to read. A thread would hold up every call by the GIL."""

import asyncio
import gc
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from queue import Empty, LifoQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from interlock.app import child
from interlock.model.errors import InterlockError, Reason
from interlock.model.evaluation import Evaluation
from interlock.policy.evaluate import classify
from interlock.policy.loader import load_policy
from interlock.policy.policy import Policy

P = ParamSpec("P")
R = TypeVar("R")

LONG_TEXT = 8_192
"""Characters. Work on more leaves the event loop."""
_MOST_HELPERS = 4
_START_SECONDS = 0.2
"""About how long a helper takes to start, and so how long it is worth waiting for a busy one."""


class Helpers:
    """They start when first needed, and more than one only if work overlaps."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST_HELPERS, "helper")
        self._idle: LifoQueue[child.Child] = LifoQueue()
        self._live: set[child.Child] = set()

    async def run(
        self, work: Callable[Concatenate[Policy, P], R], policy: Policy, *args: P.args, **kw: P.kwargs
    ) -> R:
        """Run `work`, which must be importable by its name and safe to repeat, in a helper."""
        job = (work, policy.source, args, kw)
        result, refusal = await asyncio.get_running_loop().run_in_executor(self._threads, self._ask, job)
        if refusal:
            raise InterlockError(*refusal)
        return result  # type: ignore[no-any-return]  # it has come through a pipe

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for helper in list(self._live):
            helper.kill()

    def _ask(self, job: object) -> Any:
        helper = self._take()
        try:
            reply = helper.ask(job)
        except child.ChildError:
            self._live.discard(helper)
            raise
        self._idle.put(helper)
        return reply

    def _take(self) -> child.Child:
        while True:
            try:
                helper = self._idle.get(timeout=_START_SECONDS if self._live else 0)
            except Empty:
                self._live.add(helper := child.Child(__name__))
                return helper
            if helper.process.poll() is None:
                return helper
            self._live.discard(helper)


def classify_each(policy: Policy, commands: list[tuple[str, str]]) -> list[Evaluation]:
    """Here, because a helper imports the module of its work, and has no use for the whole service."""
    return [classify(policy, command, cwd) for command, cwd in commands]


@lru_cache(maxsize=2)
def _policy(text: str, protected: tuple[str, ...]) -> Policy:
    return load_policy(text, protected=protected)


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(10)
    gc.freeze()
    for work, source, args, kw in child.questions():
        try:
            child.answer((work(_policy(*source), *args, **kw), None))
        except InterlockError as error:
            child.answer((None, (error.reason, str(error))))
        except Exception as error:  # its text might quote the command, secrets and all
            child.answer((None, (Reason.INTERNAL, f"reading the command failed with {type(error).__name__}")))


if __name__ == "__main__":
    _serve()
