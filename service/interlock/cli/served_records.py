"""The record, as a server gives it."""

from collections.abc import Iterator

from interlock.cli import from_wire
from interlock.cli.records import LogPage, Place, SessionStatus
from interlock.model.decisions import LogFilter
from interlock.present.pieces import origin
from interlock_client import Reviewer
from interlock_client.v1.gates_pb2 import Tier
from interlock_client.v1.review_pb2 import DecisionKind, ListDecisionsRequest
from interlock_client.v1.sessions_pb2 import Session


class ServedRecords:
    def __init__(self, reviewer: Reviewer) -> None:
        self._reviewer = reviewer

    def log_page(self, where: LogFilter, after: Place, size: int, *, newest_first: bool) -> LogPage:
        request = ListDecisionsRequest(
            session_id=where.session_id,
            gate=where.gate,
            tier=Tier.Value(f"TIER_{where.tier.name if where.tier else 'UNSPECIFIED'}"),
            project=where.project,
            kinds=[DecisionKind.Value(f"DECISION_KIND_{kind.name}") for kind in where.kinds],
            search=where.search,
            page_size=size,
            page_token=after,
            newest_first=newest_first,
        )
        for bound, seconds in ((request.since, where.since), (request.until, where.until)):
            if seconds is not None:
                bound.FromMicroseconds(round(seconds * 1e6))
        page = self._reviewer.decisions_page(request)
        entries = list(map(from_wire.decision, page.decisions))
        return LogPage(entries, page.next_page_token or None, page.resume_token)

    def sessions(self, session_id: str = "", search: str = "") -> Iterator[SessionStatus]:
        return map(_status, self._reviewer.sessions(session_id, search=search))


def _status(session: Session) -> SessionStatus:
    who = origin(
        session_id=session.session_id,
        project=session.project,
        agent=session.agent,
        requester=session.requester,
    )
    return SessionStatus(who, from_wire.seconds(session.last_active_at), session.status, lambda: session)
