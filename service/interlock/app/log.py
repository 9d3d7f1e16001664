"""Reading the decision log."""

from dataclasses import dataclass
from datetime import UTC, tzinfo

from interlock.app import paging
from interlock.model import fields
from interlock.model.decisions import Decision, LogFilter
from interlock.store import chain, history
from interlock.store.chain import Verification
from interlock.store.history import DailyCount
from interlock.store.store import Store

__all__ = ["DailyCount", "DecisionLog", "LogFilter", "LogPage", "Verification"]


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
        _check(where)
        listing = _listing(where)
        after = paging.decode(page_token, listing, paging.Position)
        page = await self._store.read(history.page, where, after, paging.page_size(page_size), newest_first)
        next_token = paging.encode(listing, page.entries[-1].position) if page.has_more else ""
        if page.has_more and not newest_first:
            return LogPage(page.entries, next_token, resume_token=next_token)
        return LogPage(page.entries, next_token, resume_token=paging.encode(listing, page.log_end))

    async def daily_counts(self, where: LogFilter, zone: tzinfo = UTC) -> list[DailyCount]:
        _check(where)
        return await self._store.read(history.daily_counts, where, zone)

    async def verify(self) -> Verification:
        return await self._store.read_at_length(chain.verify)


def _check(where: LogFilter) -> None:
    fields.optional("session_id", where.session_id, fields.MAX_NAME)
    fields.optional("gate", where.gate, fields.MAX_NAME)
    fields.optional("project", where.project, fields.MAX_PATH)
    fields.optional("search", where.search, fields.MAX_PATH)


def _listing(where: LogFilter) -> dict[str, object]:
    """What a page token is good for. Callers store tokens, so a later filter counts only when it is set."""
    first_filters = {name: getattr(where, name) for name in ("session_id", "gate", "tier", "since", "until")}
    later_filters = {"project": where.project, "kinds": where.kinds, "search": where.search}
    return first_filters | {name: value for name, value in later_filters.items() if value}
