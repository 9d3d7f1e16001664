"""`ReviewService`, for humans."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from interlock.app.credentials import Principal
from interlock.app.service import Interlock
from interlock.rpc import messages
from interlock.rpc.records import RecordHandlers
from interlock.rpc.routing import Reply
from interlock_client.v1 import review_pb2 as pb


class ReviewHandlers(RecordHandlers):
    def __init__(self, service: Interlock) -> None:
        super().__init__(service.log, service.sessions)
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
