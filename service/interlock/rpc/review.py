"""`ReviewService`, for humans."""

from contextlib import aclosing
from typing import NoReturn

from interlock.app.credentials import Principal
from interlock.app.service import Interlock
from interlock.rpc import messages
from interlock.rpc.records import RecordHandlers
from interlock.rpc.routing import Reply, Send
from interlock_client.v1 import review_pb2 as pb


class ReviewHandlers(RecordHandlers):
    def __init__(self, service: Interlock) -> None:
        super().__init__(service.log, service.sessions)
        self._service = service

    async def watch_prompts(
        self, reviewer: Principal, request: pb.WatchPromptsRequest, send: Send
    ) -> NoReturn:
        watch = self._service.prompts.watch(reviewer, request.session_id, request.report_waiting)
        async with aclosing(watch):
            while True:
                prompt = await anext(watch)
                await send(pb.WatchPromptsResponse(prompt=messages.prompt(prompt) if prompt else None))

    async def answer_prompt(self, reviewer: Principal, request: pb.AnswerPromptRequest) -> Reply:
        scope = messages.APPROVAL_SCOPES.member("scope", request.scope)
        prompt = await self._service.prompts.answer(
            reviewer, request.prompt_id, request.choice, request.comment, scope
        )
        return pb.AnswerPromptResponse(prompt=messages.prompt(prompt))

    async def revoke_approval(self, reviewer: Principal, request: pb.RevokeApprovalRequest) -> Reply:
        await self._service.prompts.revoke_approval(reviewer, request.prompt_id)
        return pb.RevokeApprovalResponse()

    async def close_departure(self, reviewer: Principal, request: pb.CloseDepartureRequest) -> Reply:
        await self._service.departures.close(reviewer, request.departure_id)
        return pb.CloseDepartureResponse()

    async def list_decisions(
        self, reader: Principal, request: pb.ListDecisionsRequest
    ) -> pb.ListDecisionsResponse:
        if not request.page_token:
            await self._service.snapshots.log_local_undos()
        return await super().list_decisions(reader, request)

    async def list_standing_approvals(self, _: Principal, request: pb.ListStandingApprovalsRequest) -> Reply:
        approvals, token = await self._service.standing.page(
            request.session_id, request.project, request.page_size, request.page_token
        )
        return pb.ListStandingApprovalsResponse(
            approvals=map(messages.standing_approval, approvals), next_page_token=token
        )

    async def list_snapshots(self, _: Principal, request: pb.ListSnapshotsRequest) -> Reply:
        snapshots, token = await self._service.snapshots.page(
            request.session_id, request.project, request.page_size, request.page_token
        )
        return pb.ListSnapshotsResponse(snapshots=map(messages.snapshot, snapshots), next_page_token=token)
