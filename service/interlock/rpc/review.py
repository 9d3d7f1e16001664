"""`ReviewService`, for humans."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from interlock.app.credentials import Principal
from interlock.app.log import LogFilter
from interlock.app.service import Interlock
from interlock.rpc import messages
from interlock.rpc.routing import Reply
from interlock.rpc.scalars import moment
from interlock_client.v1 import review_pb2 as pb


class ReviewHandlers:
    def __init__(self, service: Interlock) -> None:
        self._service = service

    async def watch_prompts(
        self, reviewer: Principal, request: pb.WatchPromptsRequest
    ) -> AsyncGenerator[Reply]:
        async with aclosing(self._service.prompts.watch(reviewer, request.session_id)) as prompts:
            async for prompt in prompts:
                yield pb.WatchPromptsResponse(prompt=messages.prompt(prompt) if prompt else None)

    async def answer_prompt(self, reviewer: Principal, request: pb.AnswerPromptRequest) -> Reply:
        prompt = await self._service.prompts.answer(
            reviewer, request.prompt_id, request.choice, request.comment
        )
        return pb.AnswerPromptResponse(prompt=messages.prompt(prompt))

    async def revoke_approval(self, reviewer: Principal, request: pb.RevokeApprovalRequest) -> Reply:
        await self._service.prompts.revoke_approval(reviewer, request.prompt_id)
        return pb.RevokeApprovalResponse()

    async def close_departure(self, reviewer: Principal, request: pb.CloseDepartureRequest) -> Reply:
        await self._service.departures.close(reviewer, request.departure_id)
        return pb.CloseDepartureResponse()

    async def list_decisions(self, _: Principal, request: pb.ListDecisionsRequest) -> Reply:
        where = LogFilter(
            session_id=request.session_id,
            gate=request.gate,
            tier=messages.TIERS.member("tier", request.tier),
            since=moment(request, "since"),
            until=moment(request, "until"),
        )
        page = await self._service.log.page(
            where, request.page_size, request.page_token, newest_first=request.newest_first
        )
        return pb.ListDecisionsResponse(
            decisions=map(messages.decision, page.decisions),
            next_page_token=page.next_page_token,
            resume_token=page.resume_token,
        )

    async def list_sessions(self, _: Principal, request: pb.ListSessionsRequest) -> Reply:
        views, token = await self._service.sessions.page(
            request.session_id, request.page_size, request.page_token
        )
        return pb.ListSessionsResponse(sessions=map(messages.session, views), next_page_token=token)
