"""This process's open waits and watches. Rows are the truth: the board only wakes those who wait on one."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from interlock.model.errors import InterlockError, Reason
from interlock.model.prompts import Prompt, PromptState
from interlock.store import prompts
from interlock.store.store import Store

_MOST_UNREAD = 50_000
_CROWD = 20
_LATE_BEATS_PER_TURN = 2
_TICK, _LONGEST_TICK = 0.001, 0.02


class Listener:
    """One stream's mailbox. It has no task or timer of its own."""

    __slots__ = ("_awake", "_woken", "prompt_id", "unread")

    def __init__(self) -> None:
        self.unread: list[Prompt] = []
        self.prompt_id: str | None = None
        self._awake = False
        self._woken: asyncio.Future[None] | None = None

    def wake(self) -> None:
        self._awake = True
        if self._woken and not self._woken.done():
            self._woken.set_result(None)


class Board:
    def __init__(self, store: Store, heartbeat: float, max_waits: int) -> None:
        self.version = 0
        """Every change up to this one has been delivered."""
        self.stale = asyncio.Event()
        """Set when prompts may have changed."""
        self._store = store
        self._heartbeat = heartbeat
        self._max_waits = max_waits
        self._closed = False
        # All have one interval, so the order of insertion is the order in which they fall due.
        self._due: OrderedDict[Listener, float] = OrderedDict()
        # By prompt id. Under "" are those who follow every prompt.
        self._followers: dict[str, list[Listener]] = {}

    @property
    def open_waits(self) -> int:
        return len(self._due)

    def open(self, *, capped: bool = True) -> Listener:
        """Take a place, to be given back with `release`."""
        self._check_open()
        if capped and len(self._due) >= self._max_waits:
            message = f"this server has {self._max_waits:,} waits open; retry later, or raise --max-waits"
            raise InterlockError(Reason.LIMIT_REACHED, message)
        listener = Listener()
        self._due[listener] = time.monotonic() + self._heartbeat
        return listener

    def follow(self, listener: Listener, prompt_id: str) -> None:
        listener.prompt_id = prompt_id
        self._followers.setdefault(prompt_id, []).append(listener)

    def release(self, listener: Listener) -> None:
        del self._due[listener]
        if listener.prompt_id is not None:
            followers = self._followers[listener.prompt_id]
            followers.remove(listener)
            if not followers:
                del self._followers[listener.prompt_id]

    @contextmanager
    def watching(self) -> Iterator[Listener]:
        """Follow every prompt. Agents' waits cannot crowd a reviewer out."""
        listener = self.open(capped=False)
        self.follow(listener, "")
        try:
            yield listener
        finally:
            self.release(listener)

    async def receive(self, listener: Listener) -> list[Prompt]:
        """The prompts that have changed, or none when a heartbeat is due."""
        if not listener._awake:
            listener._woken = asyncio.get_running_loop().create_future()
            await listener._woken
        self._check_open()
        if len(listener.unread) >= _MOST_UNREAD:
            raise InterlockError(Reason.LIMIT_REACHED, "this watch has fallen too far behind; open it again")
        unread, listener.unread, listener._awake = listener.unread, [], False
        return unread

    async def deliver(self) -> None:
        """Wait for word of a change, then read what changed and pass it on."""
        await self.stale.wait()
        self.stale.clear()
        changed = await self._store.read(prompts.changed, self.version)
        self._pass_on(changed)
        if len(changed) == prompts.PAGE:
            self.stale.set()

    def committed(self, changed: list[Prompt]) -> None:
        """This process's own changes need no read, unless another's came before them."""
        if changed[0].version <= self.version + 1:
            self._pass_on(changed)
        else:
            self.stale.set()

    def _pass_on(self, changed: list[Prompt]) -> None:
        for prompt in changed:
            if prompt.version <= self.version:
                continue
            waits = () if prompt.state is PromptState.PENDING else self._followers.get(prompt.id, ())
            for listener in (*waits, *self._followers.get("", ())):
                if len(listener.unread) < _MOST_UNREAD:
                    listener.unread.append(prompt)
                listener.wake()
            self.version = prompt.version

    async def beat(self) -> None:
        """Sleep until heartbeats are due, then wake a few listeners, so that other calls get their turn.

        Waits that opened together would fall due together, so a crowd is woken early, at an even pace.
        """
        began, soonest = time.monotonic(), next(iter(self._due.values()), math.inf)
        gap = self._heartbeat / max(len(self._due), _CROWD)
        await asyncio.sleep(max(_TICK, min(gap, soonest - began)))
        now, count = time.monotonic(), len(self._due)
        even_pace = round(count * min(now - began, _LONGEST_TICK) / self._heartbeat)
        share = max(1, even_pace) if count > _CROWD else 0
        for woken in range(min(share + _LATE_BEATS_PER_TURN, count)):
            listener, due = next(iter(self._due.items()))
            if due > now + (self._heartbeat / 2 if woken < share else 0):
                break
            self._due[listener] = now + self._heartbeat
            self._due.move_to_end(listener)
            listener.wake()

    def close(self) -> None:
        """End every wait and watch with an error that tells it to re-attach."""
        self._closed = True
        for listener in self._due:
            listener.wake()

    def _check_open(self) -> None:
        if self._closed:
            message = "this server is stopping; send the same request again to re-attach"
            raise InterlockError(Reason.SHUTTING_DOWN, message)
