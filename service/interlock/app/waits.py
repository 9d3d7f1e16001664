"""This process's open waits and watches. Rows are the truth: this only wakes those who wait on one."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from interlock.model.errors import InterlockError, Reason
from interlock.model.prompts import Prompt, PromptState
from interlock.store import prompts
from interlock.store.store import Store

_EVERY_PROMPT = ""
"""What a watch follows, in place of a prompt's id."""
_MOST_UNREAD = 50_000
_CROWD = 20
"""With more waits than this, heartbeats are spread evenly over their interval."""
_LATE_BEATS_PER_TURN = 2
_SHORTEST_SLEEP_SECONDS = 0.001
_LONGEST_TURN_SECONDS = 0.02
"""After a longer stall, the heartbeats that it delayed are still sent a few at a time."""


class Mailbox:
    """What one stream has yet to read. It has no task or timer of its own."""

    __slots__ = ("prompt_id", "unread", "woken")

    def __init__(self) -> None:
        self.unread: list[Prompt] = []
        self.prompt_id: str | None = None
        """The prompt that it follows."""
        self.woken: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Await this, and then call the registry's `take`."""

    def wake(self) -> None:
        if not self.woken.done():
            self.woken.set_result(None)


class WaitRegistry:
    def __init__(
        self, store: Store, heartbeat: float, max_waits: int, on_change: Callable[[Prompt], None]
    ) -> None:
        """`on_change` is called with every prompt that appears, changes or ends, on any replica."""
        self.version = 0
        """Every change up to this one has been delivered."""
        self.stale = asyncio.Event()
        """Set when prompts may have changed."""
        self.is_closed = False
        self._store = store
        self._heartbeat = heartbeat
        self._max_waits = max_waits
        self._on_change = on_change
        # All heartbeats have one interval, so the order of insertion is the order in which they fall due.
        self._due: OrderedDict[Mailbox, float] = OrderedDict()
        self._followers: dict[str, list[Mailbox]] = {}

    @property
    def open_waits(self) -> int:
        return len(self._due)

    def open(self, *, capped: bool = True) -> Mailbox:
        """Take a place, to be given back with `release`."""
        self._check_open()
        if capped and len(self._due) >= self._max_waits:
            message = f"this server has {self._max_waits:,} waits open; retry later, or raise --max-waits"
            raise InterlockError(Reason.LIMIT_REACHED, message)
        mailbox = Mailbox()
        self._due[mailbox] = time.monotonic() + self._heartbeat
        return mailbox

    def follow(self, mailbox: Mailbox, prompt_id: str) -> None:
        """Follow this prompt, and no longer any other."""
        self._unfollow(mailbox)
        mailbox.prompt_id = prompt_id
        mailbox.unread.clear()
        self._followers.setdefault(prompt_id, []).append(mailbox)

    def is_followed(self, prompt_id: str) -> bool:
        return prompt_id in self._followers

    def release(self, mailbox: Mailbox) -> None:
        del self._due[mailbox]
        self._unfollow(mailbox)

    @contextmanager
    def watching(self) -> Iterator[Mailbox]:
        """Follow every prompt. Agents' waits cannot crowd a reviewer out."""
        mailbox = self.open(capped=False)
        self.follow(mailbox, _EVERY_PROMPT)
        try:
            yield mailbox
        finally:
            self.release(mailbox)

    def take(self, mailbox: Mailbox) -> list[Prompt]:
        """What a mailbox was woken for: the prompts that have changed, or none when a heartbeat is due."""
        mailbox.woken = asyncio.get_running_loop().create_future()
        self._check_open()
        if len(mailbox.unread) >= _MOST_UNREAD:
            raise InterlockError(Reason.LIMIT_REACHED, "this watch has fallen too far behind; open it again")
        unread, mailbox.unread = mailbox.unread, []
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

    async def send_heartbeats(self) -> None:
        """Sleep until heartbeats are due, then wake a few streams, so that other calls get their turn.

        Waits that opened together would fall due together, so a crowd is woken early, at an even pace.
        """
        began = time.monotonic()
        soonest = next(iter(self._due.values()), math.inf)
        even_gap = self._heartbeat / max(len(self._due), _CROWD)
        await asyncio.sleep(max(_SHORTEST_SLEEP_SECONDS, min(even_gap, soonest - began)))
        now = time.monotonic()
        early_beats = self._early_beats(now - began)
        for woken in range(min(early_beats + _LATE_BEATS_PER_TURN, len(self._due))):
            mailbox, due = next(iter(self._due.items()))
            most_early = self._heartbeat / 2 if woken < early_beats else 0
            if due > now + most_early:
                break
            self._due[mailbox] = now + self._heartbeat
            self._due.move_to_end(mailbox)
            mailbox.wake()

    def close(self) -> None:
        """End every wait and watch with an error that tells it to re-attach."""
        self.is_closed = True
        for mailbox in self._due:
            mailbox.wake()

    def _early_beats(self, slept: float) -> int:
        """How many of a crowd to wake ahead of time, so that all are woken within one interval."""
        if len(self._due) <= _CROWD:
            return 0
        share_of_interval = min(slept, _LONGEST_TURN_SECONDS) / self._heartbeat
        return max(1, round(len(self._due) * share_of_interval))

    def _pass_on(self, changed: list[Prompt]) -> None:
        for prompt in changed:
            if prompt.version <= self.version:
                continue
            self._on_change(prompt)
            receivers = list(self._followers.get(_EVERY_PROMPT, ()))
            if needs_waiters_attention(prompt):
                receivers += self._followers.get(prompt.id, ())
            for mailbox in receivers:
                if len(mailbox.unread) < _MOST_UNREAD:
                    mailbox.unread.append(prompt)
                mailbox.wake()
            self.version = prompt.version

    def _unfollow(self, mailbox: Mailbox) -> None:
        if mailbox.prompt_id is not None:
            followers = self._followers[mailbox.prompt_id]
            followers.remove(mailbox)
            if not followers:
                del self._followers[mailbox.prompt_id]

    def _check_open(self) -> None:
        if self.is_closed:
            message = "this server is stopping; send the same request again to re-attach"
            raise InterlockError(Reason.SHUTTING_DOWN, message)


def needs_waiters_attention(prompt: Prompt) -> bool:
    """Whether a prompt has ended, or says that nobody waits for it."""
    return prompt.state is not PromptState.PENDING or not prompt.agent_is_waiting
