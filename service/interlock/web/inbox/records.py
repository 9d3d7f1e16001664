"""The calls that read the record: history, sessions and standing approvals."""

from collections import Counter
from datetime import UTC, date, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from aiohttp import web

from interlock.app.credentials import Principal
from interlock.app.service import Interlock
from interlock.model.decisions import DecisionKind, LogFilter
from interlock.model.errors import InterlockError, Reason
from interlock.model.gates import Tier
from interlock.present.log_view import KIND_LABELS, decision_key, decision_views
from interlock.present.quoting import quoted
from interlock.present.session_views import SessionSummary, session_summary, standing_approval
from interlock.present.sessions import SessionView
from interlock.web.inbox.messages import Named, query_of

_HISTORY_PAGE = 50
_STANDING_PAGE = 1_000
_Time = Annotated[float, msgspec.Meta(gt=-1e12, lt=1e12)]


class _Query(msgspec.Struct):
    session: str = ""
    gate: str = ""
    tier: Tier | None = None
    kind: DecisionKind | None = None
    project: str = ""
    search: str = ""
    since: _Time | None = None
    until: _Time | None = None
    zone: str = "UTC"
    page: str = ""

    @property
    def log_filter(self) -> LogFilter:
        return LogFilter(
            session_id=self.session,
            gate=self.gate,
            tier=self.tier,
            kinds=(self.kind,) if self.kind else (),
            project=self.project,
            search=self.search,
            since=self.since,
            until=self.until,
        )


class Records:
    def __init__(self, service: Interlock) -> None:
        self._service = service

    async def filters(self, _: Principal, request: web.Request) -> object:
        return {"gates": sorted(self._service.policy.gates), "kinds": KIND_LABELS}

    async def history(self, _: Principal, request: web.Request) -> object:
        query, log = query_of(request, _Query), self._service.log
        page = await log.page(query.log_filter, _HISTORY_PAGE, query.page, newest_first=True)
        entries, token = page.decisions, page.next_page_token
        while token:  # A page must not end among the entries of one decision.
            following = await log.page(query.log_filter, 1, token, newest_first=True)
            if decision_key(following.decisions[0]) != decision_key(entries[-1]):
                break
            entries, token = entries + following.decisions, following.next_page_token
        return {"items": list(decision_views(entries)), "next": token}

    async def counts(self, _: Principal, request: web.Request) -> object:
        query = query_of(request, _Query)
        totals = Counter[tuple[date, str]]()
        for count in await self._service.log.daily_counts(query.log_filter, _zone(query.zone)):
            totals[count.day, count.gate] += count.entries
        return {"counts": [{"day": day, "gate": gate, "count": n} for (day, gate), n in totals.items()]}

    async def sessions(self, _: Principal, request: web.Request) -> object:
        query = query_of(request, _Query)
        found, token = await self._service.sessions.page(page_token=query.page, search=query.search)
        return {"items": [await self._summary(view) for view in found], "next": token}

    async def session(self, _: Principal, request: web.Request) -> SessionSummary:
        session_id = query_of(request, Named).id
        found, _token = await self._service.sessions.page(session_id)
        if len(found) != 1:
            raise InterlockError(Reason.NOT_FOUND, f"no session has the id {quoted(session_id)}")
        return await self._summary(found[0])

    async def standing(self, _: Principal, request: web.Request) -> object:
        page_token = query_of(request, _Query).page
        found, token = await self._service.standing.page("", "", _STANDING_PAGE, page_token)
        return {"items": list(map(standing_approval, found)), "next": token}

    async def _summary(self, view: SessionView) -> SessionSummary:
        standing, _ = await self._service.standing.page(view.session.id, "", _STANDING_PAGE, "")
        return session_summary(view, standing)


def _zone(name: str) -> tzinfo:
    """The zone only sorts decisions into days, so one that is not known here is no reason to fail."""
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC
