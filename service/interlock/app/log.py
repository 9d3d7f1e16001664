"""Reading the decision log."""

from dataclasses import dataclass
from typing import Annotated, cast

import msgspec

from interlock.app import paging
from interlock.model import fields
from interlock.model.decisions import Decision
from interlock.store import decisions
from interlock.store.decisions import DailyCount, LogFilter, Verification
from interlock.store.store import Store

__all__ = ["DailyCount", "DecisionLog", "LogFilter", "LogPage", "Verification"]

_Position = cast(type[int], Annotated[int, msgspec.Meta(ge=0, lt=1 << 62)])


@dataclass(frozen=True, slots=True)
class LogPage:
    decisions: list[Decision]
    next_page_token: str
    """Empty on the last page."""
    resume_token: str
    """Continues, oldest first, after the newest entry seen."""


class DecisionLog:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def page(
        self, where: LogFilter, page_size: int = 0, page_token: str = "", *, newest_first: bool = False
    ) -> LogPage:
        """Positions are given out in the order of commits, so paging never skips an entry."""
        after = paging.decode(page_token, _checked(where), _Position)
        size = min(page_size or 100, 1_000)
        entries, more, last = await self._store.read(decisions.page, where, after, size, newest_first)
        next_token = paging.encode(where, entries[-1].position) if more else ""
        resume_token = next_token if more and not newest_first else paging.encode(where, last)
        return LogPage(entries, next_token, resume_token)

    async def daily_counts(self, where: LogFilter) -> list[DailyCount]:
        return await self._store.read(decisions.daily_counts, _checked(where))

    async def verify(self) -> Verification:
        return await self._store.read_at_length(decisions.verify)


def _checked(where: LogFilter) -> LogFilter:
    fields.optional("session_id", where.session_id, fields.MAX_NAME)
    fields.optional("gate", where.gate, fields.MAX_NAME)
    return where
