"""The calls of `ReviewService` that only read. They need a store and no running service."""

from interlock.app.credentials import Principal
from interlock.app.log import DecisionLog, LogFilter
from interlock.app.sessions import Sessions
from interlock.rpc import messages
from interlock.rpc.scalars import moment
from interlock_client.v1 import review_pb2 as pb


class RecordHandlers:
    def __init__(self, log: DecisionLog, sessions: Sessions) -> None:
        self._log = log
        self._sessions = sessions

    async def list_decisions(
        self, _: Principal, request: pb.ListDecisionsRequest
    ) -> pb.ListDecisionsResponse:
        where = LogFilter(
            session_id=request.session_id,
            gate=request.gate,
            tier=messages.TIERS.member("tier", request.tier),
            since=moment(request, "since"),
            until=moment(request, "until"),
            project=request.project,
            kinds=tuple(
                filter(None, (messages.DECISION_KINDS.member("kinds", kind) for kind in request.kinds))
            ),
            search=request.search,
        )
        page = await self._log.page(
            where, request.page_size, request.page_token, newest_first=request.newest_first
        )
        return pb.ListDecisionsResponse(
            decisions=map(messages.decision, page.decisions),
            next_page_token=page.next_page_token,
            resume_token=page.resume_token,
        )

    async def list_sessions(self, _: Principal, request: pb.ListSessionsRequest) -> pb.ListSessionsResponse:
        views, token = await self._sessions.page(
            request.session_id, request.page_size, request.page_token, request.search
        )
        return pb.ListSessionsResponse(sessions=map(messages.session, views), next_page_token=token)
